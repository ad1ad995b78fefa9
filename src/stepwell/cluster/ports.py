"""What workers need from the database that they share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Protocol

from stepwell.core.definition import StepDefinition
from stepwell.core.graph import Graph
from stepwell.core.ledger import Changes
from stepwell.core.placeholders import TemplateRenderer
from stepwell.core.records import RunRecord, Signal, StepKey, StepRecord
from stepwell.core.results import StepResult
from stepwell.core.usage import Charge
from stepwell.core.values import Json
from stepwell.engine.ports import Commit, StoredRun


class Stop(IntEnum):
    NO = 0
    ASKED = 1
    FORCED = 2


class Ending(StrEnum):
    """How a call ended. The first one to be stored stands."""

    RETURNED = "returned"
    OVERDUE = "overdue"
    """It returned after its worker had stopped it at its timeout."""
    LOST = "lost"
    """A worker began it, and is gone."""
    WITHDRAWN = "withdrawn"
    """Its run stopped before any worker began it."""
    STRANDED = "stranded"
    """The only host that could have begun it is gone."""


class Tie(StrEnum):
    """What holds a call to its host. All but `FILES` give way when that host is gone."""

    NONE = "none"
    SCRIPTS = "scripts"
    """The run's scripts keep to one host's workspace folder."""
    FIRST_FILES = "first files"
    """It makes its host the run's home, unless another call has been quicker."""
    FILES = "files"


@dataclass(slots=True)
class Call:
    """One call of a body, from the turn that offers it to the turn that takes its result."""

    id: str
    root_id: str
    run_id: str
    key: StepKey
    attempt: int
    is_idempotent: bool
    queue: str
    host: str | None
    """Where it is to run, if that matters. Once it is claimed, where it runs."""
    tie: Tie
    wakeups: dict[str, Json] | None = None
    stop: Stop = Stop.NO
    worker: str | None = None
    claimed_at: int | None = None
    ending: Ending | None = None
    result: StepResult | None = None


@dataclass(slots=True)
class Sight:
    """What a turn starts from."""

    run: RunRecord
    """Without its payload."""
    calls: list[Call]
    """Without their wake-ups, and with the results of those whose activity is over."""
    signals: list[Signal]
    """The unread ones."""


@dataclass(slots=True)
class CallChanges:
    added: list[Call] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    stops: dict[str, Stop] = field(default_factory=dict)
    abandoned: dict[str, Ending] = field(default_factory=dict)
    """Each takes effect only if no worker has begun the call."""

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.stops or self.abandoned)


class TurnStore(Protocol):
    """Here and below, a method that raises `StoreError` has changed nothing."""

    async def give_up_on(self, call_ids: Collection[str]) -> None:
        """Ends as lost each that a worker has begun and not ended."""

    async def look(self, root_id: str, pending: Collection[str]) -> Sight | None: ...

    async def commit(self, commit: Commit, changes: CallChanges, /) -> bool:
        """As `RunStore.commit`. It first brings into the records what workers have reported."""


class AttemptStore(Protocol):
    async def claim(
        self, call_id: str, worker: str, host: str | None, now: int
    ) -> tuple[Call, list[StepRecord]] | None:
        """Gives a call once, ever, with its own record and that of the round before.

        One that has been claimed and has not ended is lost. One that belongs on another host is marked for that.
        """

    async def report(self, call: Call, news: Sequence[Charge | str]) -> None:
        """Spend and warnings, for its run and every run above."""

    async def end(self, call_id: str, ending: Ending, result: StepResult) -> None: ...

    async def stops(self, call_ids: Collection[str]) -> dict[str, Stop]:
        """Of those that have not ended."""

    async def run(self, run_id: str) -> StoredRun:
        """Without its records."""

    async def records(self, run_id: str, step_ids: Collection[str]) -> list[StepRecord]:
        """With their items."""

    async def record(self, run_id: str, key: StepKey) -> list[StepRecord]:
        """As `claim` gives them."""


class HandOverStore(Protocol):
    async def reopen(self, ended_at: int, commit: Commit) -> bool:
        """Stores a retry, unless the run has changed since it ended then."""

    async def in_need_of_a_turn(self, now: int) -> dict[str, object]:
        """Root runs that are handed over, due or have unread signals, each with a value that changes when it does."""

    async def held_by_workflows(self) -> Sequence[str]: ...

    async def is_going(self, root_id: str, now: int) -> bool:
        """Whether workers have it or are about to, or it is queued behind a run that they have."""

    async def progress(self, root_id: str, skipped: Collection[str]) -> list[tuple[Graph, Changes]]:
        """The root and the runs below it, callers first, each with all its steps but none of their values."""


class Places(Protocol):
    """For where workers do not all share one folder."""

    @property
    def host(self) -> str: ...

    def needs_run_files(self, step: StepDefinition) -> bool: ...

    def makes_files(self, step: StepDefinition) -> bool:
        """Files of its own, which later steps may use without naming them."""

    def is_script(self, step: StepDefinition) -> bool: ...

    async def host_of_scripts(self, root_id: str) -> str | None: ...

    def space_named(self, step: StepDefinition, renderer: TemplateRenderer) -> str | None: ...

    async def host_of_run(self, root_id: str) -> str | None: ...

    async def host_of_space(self, space_id: str) -> str | None: ...
