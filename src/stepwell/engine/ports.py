"""Everything that the engine needs from the world. The simulator replaces the world, and nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeAlias, runtime_checkable

from stepwell.core.concurrency import Line
from stepwell.core.definition import PipelineDefinition, StepDefinition
from stepwell.core.errors import StoreError
from stepwell.core.graph import Graph
from stepwell.core.ledger import Changes
from stepwell.core.placeholders import TemplateRenderer
from stepwell.core.records import RunRecord, Signal, StepKey, StepRecord


class Timer(Protocol):
    def cancel(self) -> None: ...


class Clock(Protocol):
    def now(self) -> int:
        """Milliseconds since the epoch."""

    def call_at(self, when: int, callback: Callable[[], None]) -> Timer:
        """May call early, so the callback looks at the time."""

    async def sleep(self, milliseconds: int) -> None: ...


class Ids(Protocol):
    def new_run_id(self) -> str: ...


class Presence(Protocol):
    """Tells which processes are alive, with no timeout."""

    @property
    def owner(self) -> str:
        """This process's name in the store."""

    def is_alive(self, owner: str) -> bool: ...

    async def clean_up_after(self, owner: str) -> None:
        """Ends whatever a dead process left running."""


class StepLog(Protocol):
    def write(self, text: str) -> None: ...

    def transcribe(self, line: str) -> None:
        """Adds a line of JSON to what is kept beside the log."""

    def close(self) -> None: ...


class RunFiles(Protocol):
    @property
    def workspace(self) -> Path: ...

    def run_dir(self, run_id: str) -> Path:
        """Creates it if need be."""

    def open_log(self, run_id: str, key: StepKey, attempt: int) -> StepLog: ...


HomeOf: TypeAlias = Callable[[StepDefinition, TemplateRenderer], Path | None]
"""Gives the folder that a step works in and stays in, if that is not the workspace. Raises `StepError`."""


@dataclass(slots=True)
class Commit:
    """Changes to a root run and its children, stored together or not at all."""

    root: RunRecord
    owner: str
    changes: list[Changes]
    graphs: list[Graph]
    """The templates of the new runs among the changes."""
    let_go: bool = False
    limited: PipelineDefinition | None = None
    """The root's template, if it has `concurrency`."""


@dataclass(slots=True)
class StoredRun:
    run: RunRecord
    graph: Graph
    records: list[StepRecord]


class OwnershipLostError(StoreError):
    """Another process has taken the run over, so this one's results are refused."""


class RunStore(Protocol):
    """Every method raises `StoreError` when the database fails, and then has changed nothing."""

    async def commit(self, commit: Commit) -> bool:
        """Returns once the changes are on disk, with whether the run was let go.

        An unfinished run is let go only if it has no unread signal, which is judged in the same transaction.
        Raises `LimitReachedError` for a new or reopened root run that its template's `concurrency` refuses.
        """

    async def find(self, run_id: str) -> RunRecord | None: ...

    async def claim(self, run: RunRecord, owner: str) -> bool:
        """Takes a root run over, unless its owner or status is no longer the one given."""

    async def load(self, root_id: str) -> list[StoredRun]:
        """The root, and every run below it that has not completed."""

    async def send(self, signal: Signal) -> bool:
        """False if the run has ended, or has already been woken with that event."""

    async def signals(self, root_id: str, after: int) -> list[Signal]: ...

    async def with_unread_signals(self, owner: str) -> Sequence[str]:
        """The ids of such root runs."""


@runtime_checkable
class Queues(Protocol):
    """A store that holds runs to their template's `concurrency`. In any other, every run starts at once."""

    async def why_queued(self, run_id: str, line: Line) -> str | None:
        """`None` once the run has a place. One that had to wait for it is sent a signal."""

    async def ahead_in(self, line_id: str) -> tuple[list[RunRecord], list[RunRecord]]:
        """The runs that hold a place, and those that have been replaced and are yet to end."""
