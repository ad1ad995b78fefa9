"""The facts that are stored about a run. Times are milliseconds since the epoch."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from stepwell.core.statuses import AttemptStatus, Gravity, Status
from stepwell.core.usage import NO_USAGE, Usage
from stepwell.core.values import NOTHING, Json

StepKey: TypeAlias = tuple[str, int | None]
"""A step's id and, for one item of a forEach, its index."""


def step_path(key: StepKey) -> str:
    return key[0] if key[1] is None else f"{key[0]}[{key[1]}]"


def idempotency_key(run_id: str, key: StepKey) -> str:
    return hashlib.sha256(f"{run_id}/{key[0]}/{key[1]}".encode()).hexdigest()[:32]


OWN_EVENTS = "stepwell:"
"""Starts the names of the wake-ups that only built-in parts may send."""

HANDED_OVER = "temporal:"
"""The owner of a run that its workflow has yet to take up. From then on, this starts its owner's name."""


def is_on_temporal(owner: str | None) -> bool:
    return owner is not None and owner.startswith(HANDED_OVER)


@dataclass(frozen=True, slots=True)
class Suspension:
    since: int
    reason: str
    events: tuple[str, ...] = ()
    until: int | None = None
    is_hold: bool = False
    """The step was kept from its work. No deadline runs, and each process that takes the run up asks again."""


@dataclass(slots=True, eq=False)
class AttemptRecord:
    key: StepKey
    number: int
    started_at: int
    status: AttemptStatus = AttemptStatus.RUNNING
    finished_at: int | None = None
    error: str | None = None
    usage: Usage = NO_USAGE
    """Includes what a child run spent during this attempt."""


@dataclass(slots=True, eq=False)
class StepRecord:
    """A step, or one item of a forEach. One that has not begun needs no record."""

    key: StepKey
    status: Status = Status.PENDING
    live: bool = False
    """Whether its edges are live, once it has ended."""
    output: Json = NOTHING
    """A forEach has none of its own: its list is read from its items."""
    route: str | None = None
    error: str | None = None
    reason: str | None = None
    details: Mapping[str, Json] | None = None
    attempts: int = 0
    failures: int = 0
    """Failed attempts since the run was last reopened. The retry policy counts these."""
    item_count: int | None = None
    retry_at: int | None = None
    suspension: Suspension | None = None
    """Kept until the woken body has returned, so that a crash in between does not start the wait again."""
    child_run_id: str | None = None
    started_at: int | None = None
    finished_at: int | None = None
    attempt: AttemptRecord | None = None
    """The open attempt, if any."""
    usage: Usage = NO_USAGE
    """The sum over its attempts, which is where it is stored."""

    @property
    def stands(self) -> bool:
        """Whether this result is final, even across a `retry`."""
        return self.live or self.status in (Status.COMPLETED, Status.SKIPPED)


@dataclass(slots=True, eq=False)
class RunRecord:
    id: str
    root_id: str
    """Its own id, or that of the outermost run that called it. One process drives a root and all its children."""
    template_id: str
    template_version: int
    definition_digest: str
    event_type: str
    payload: dict[str, Json]
    created_at: int
    parent_id: str | None = None
    parent_key: StepKey | None = None
    status: Status = Status.PENDING
    outcome: Status | None = None
    """The status that it will end in once its bodies have stopped."""
    forced: bool = False
    gravity: Gravity = Gravity.ORDINARY
    error: str | None = None
    reason: str | None = None
    warnings: list[str] = field(default_factory=list)
    usage: Usage = NO_USAGE
    finished_at: int | None = None
    owner: str | None = None
    wake_at: int | None = None
    """When a run that nobody drives next needs a process."""
    signals_read: int = 0


@dataclass(frozen=True, slots=True)
class Signal:
    """A message to a run, from any process."""

    run_id: str
    kind: Literal["wake", "cancel", "force", "turn"]
    """A `turn` tells a queued run that it has a place. A cancel's payload may say why."""
    sent_at: int
    event: str | None = None
    payload: Json = None
    number: int = 0
    """Its place among the signals to one root run, from 1. The store assigns it."""
