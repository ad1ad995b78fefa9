"""A fork, before and as it is stored."""

from collections.abc import Mapping
from dataclasses import dataclass

from stepwell.core.values import Json
from stepwell.domain.spaces import Space


@dataclass(frozen=True)
class ForkPreview:
    """What a fork would do. Steps are named by their step paths, in run order."""

    forked_from: str
    taken_over: list[str]
    runs_again: dict[str, str]
    """Each with the reason. Its edges or its `when` may still skip it."""
    not_idempotent: list[str]
    """Those that have begun in the first run, and whose effect would be repeated."""
    space_ids: list[str]
    """The spaces that would be copied."""

    def to_json(self) -> dict[str, Json]:
        return {
            "forkedFrom": self.forked_from,
            "takenOver": self.taken_over,
            "runsAgain": [{"step": step, "reason": reason} for step, reason in self.runs_again.items()],
            "notIdempotent": self.not_idempotent,
            "spaceIds": self.space_ids,
        }


@dataclass(frozen=True)
class SpaceCopy:
    source_id: str
    space: Space
    authors: Mapping[str, tuple[str, str]]
    """By the idempotency key of each step that is taken over: its key and its run in the fork."""


@dataclass(frozen=True)
class SharedFork:
    """A fork in a database that hosts share, where its logs are copied too."""

    home: str | None
    """The host that has copied a run's folder for it."""
