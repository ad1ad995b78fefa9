"""What a cleanup is asked, and what it answers."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from stepwell.core.statuses import Status
from stepwell.core.values import Json, well_formed

CLEANUP_BODY = "repos.cleanup"

Kind: TypeAlias = Literal["worktrees", "codeGraph", "runFolder", "clone"]


@dataclass(frozen=True, slots=True)
class Order:
    """With no pull request, ticket or space, it is a sweep."""

    run_id: str
    folder: Path
    """Where a relative `repo` starts."""
    pull_request: tuple[str, int] | None
    ticket_id: str | None
    space: str | None
    is_dry_run: bool
    read_only_idle_ms: int
    chat_idle_ms: int
    retry_ms: int

    @property
    def is_sweep(self) -> bool:
        return self.pull_request is None and self.ticket_id is None and self.space is None

    def to_json(self) -> dict[str, Json]:
        """Without its folder, which only finds the spaces."""
        plain = {name: value for name, value in asdict(self).items() if name != "folder"}
        return plain | {"pull_request": self.pull_request and list(self.pull_request)}

    @classmethod
    def from_json(cls, given: dict[str, Json], folder: Path) -> "Order":
        pull_request = given["pull_request"] and tuple(given["pull_request"])
        fields: dict[str, Json] = given | {"folder": folder, "pull_request": pull_request}
        return cls(**fields)


@dataclass(frozen=True, slots=True)
class Verdict:
    """What became of one thing on disk."""

    kind: Kind
    id: str
    path: Path
    is_freed: bool
    reason: str
    is_fault: bool = False
    """It should have gone, or could not be judged."""

    def to_json(self) -> dict[str, Json]:
        words = {"kind": self.kind, "id": self.id, "path": str(self.path), "reason": self.reason}
        return {key: well_formed(text) for key, text in words.items()}


@dataclass(frozen=True, slots=True)
class Use:
    """A root run which, or a child of which, opened a space or knows its id."""

    run_id: str
    status: Status
    ended_at: int | None
    owner: str | None
    """An ended run has a live one while that is about to retry it."""


@dataclass(frozen=True, slots=True)
class Purpose:
    """What the run that opened a space was about."""

    payloads: tuple[dict[str, Json], ...] = ()
    """Its own, and that of its root."""
    pull_request_urls: tuple[str, ...] = ()
    """Of those that its `forge.openPr` steps opened."""


class CleanupPort(Protocol):
    async def clean(self, order: Order) -> list[Verdict]:
        """Raises `StepwellError` only if the order makes no sense. A fault with one thing keeps that thing."""
