"""What all runs of one engine share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from stepwell.core.graph import Graph
from stepwell.core.ledger import Changes
from stepwell.core.masking import SecretMask
from stepwell.engine.ports import Clock, HomeOf, Ids, Presence, RunFiles, RunStore
from stepwell.engine.registry import PipelineBodyRegistry


@dataclass(frozen=True)
class Settings:
    max_concurrent_steps: int = 32
    suspension_limit_ms: int = 24 * 3600 * 1000
    signal_poll_ms: int = 100
    linger_ms: int | None = None
    """If set, a run that only sleeps for longer than this is let go, for whoever watches `wake_at` to take up."""


@dataclass(frozen=True)
class Services:
    store: RunStore
    clock: Clock
    ids: Ids
    presence: Presence
    files: RunFiles
    bodies: PipelineBodyRegistry
    mask: SecretMask = field(default_factory=SecretMask)
    settings: Settings = field(default_factory=Settings)
    listeners: list[Callable[[Graph, Changes], None]] = field(default_factory=list)
    """Called after each commit."""
    home_of: HomeOf | None = None

    def announce(self, news: Sequence[tuple[Graph, Changes]]) -> None:
        for listener in self.listeners:
            for graph, changes in news:
                listener(graph, changes)
