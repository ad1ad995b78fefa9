"""What the rest of Stepwell asks of an engine, whether it drives runs itself or hands them to workers."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from stepwell.core.concurrency import Line
from stepwell.core.graph import Graph, Startable
from stepwell.core.ledger import Ledger
from stepwell.core.machine import RunMachine
from stepwell.core.records import RunRecord, Signal, is_on_temporal
from stepwell.core.values import Json
from stepwell.engine.driver import RunDriver
from stepwell.engine.services import Services


class Underway(Protocol):
    """A root run that this process has set going."""

    @property
    def run_id(self) -> str: ...

    async def wait(self) -> RunMachine | None:
        """Until it has been let go. Gives its machine, if that is in this process."""


UnderwayT = TypeVar("UnderwayT", bound=Underway, covariant=True)


@dataclass(frozen=True)
class Drive:
    """A root run that this process drives. The task ends when the run has been let go."""

    driver: RunDriver
    task: "asyncio.Task[None]"

    @property
    def run_id(self) -> str:
        return self.driver.run.id

    async def wait(self) -> RunMachine:
        await asyncio.shield(self.task)
        return self.driver.machine


class Engine(ABC, Generic[UnderwayT]):
    def __init__(self, services: Services) -> None:
        self.services = services
        self.drives: dict[str, Drive] = {}
        self.on_fault: Callable[[str, Exception], None] = lambda run_id, error: None
        """Told of a run that had to be given up, for where nobody waits for it."""
        self._claiming: set[str] = set()

    @property
    @abstractmethod
    def owner(self) -> str:
        """Under which name it stores a run that is to go on at once."""

    @abstractmethod
    async def reach(self) -> None:
        """Raises if no run could go on, so that none is stored in vain."""

    @abstractmethod
    async def begin(self, run: RunRecord, graph: Graph) -> UnderwayT:
        """Stores what `new_run` gave, and sets it going."""

    @abstractmethod
    def take_up(self, run: RunRecord, graph: Graph) -> UnderwayT:
        """For a run that was stored while `reserving`."""

    @abstractmethod
    async def resume(self, run: RunRecord) -> UnderwayT | None:
        """Takes over an unfinished root run. `None` if a live process has it, or it has changed since it was read."""

    @abstractmethod
    async def retry(self, run: RunRecord) -> UnderwayT | None:
        """Reopens a failed or cancelled root run. `None` if another process got there first."""

    @abstractmethod
    async def send(self, root_id: str, signal: Signal) -> bool: ...

    @abstractmethod
    def pause(self, *, force: bool = False) -> None:
        """For shutting down."""

    @abstractmethod
    async def close(self) -> None: ...

    async def start(
        self,
        template: Startable,
        payload: dict[str, Json],
        *,
        event_type: str = "manual",
        warnings: Sequence[str] = (),
    ) -> UnderwayT | None:
        """Returns once the run is on disk, or `None` for a disabled template."""
        if not template.is_enabled:
            return None
        return await self.begin(self.new_run(template, payload, warnings, event_type), template.graph)

    def new_run(
        self, template: Startable, payload: dict[str, Json], warnings: Sequence[str], event_type: str
    ) -> RunRecord:
        """A run that is not stored yet. Were it stored as it is, with no owner, it would be due at once."""
        graph, run_id, now = template.graph, self.services.ids.new_run_id(), self.services.clock.now()
        if graph.definition.concurrency is not None:
            Line.of(graph.definition, payload)  # Refuses a key that has no value.
        run = RunRecord(run_id, run_id, graph.definition.id, template.version, graph.digest, event_type, payload, now)
        run.wake_at = now
        ledger = Ledger(run)
        for warning in warnings:
            ledger.warn(warning)
        return run

    def _reopen(self, ledger: Ledger, graph: Graph, signals: Sequence[Signal]) -> None:
        ledger.reopen(self.services.clock.now(), has_finally=graph.closing is not None)
        # A cancel that came as the run was ending is not meant for the retry.
        ledger.run.signals_read = len(signals)

    @contextmanager
    def reserving(self, runs: Sequence[RunRecord]) -> Iterator[None]:
        """For new runs that the caller stores in a transaction of its own, and then hands to `take_up`."""
        for run in runs:
            run.owner = self.owner
            self._claiming.add(run.id)
        try:
            yield
        finally:
            self._claiming.difference_update(run.id for run in runs)

    @property
    def load(self) -> int:
        """How many root runs this process drives, or is about to."""
        return len(self.drives) + len(self._claiming)

    @property
    def is_taking_over(self) -> bool:
        return bool(self._claiming)

    def is_driven(self, run: RunRecord) -> bool:
        presence = self.services.presence
        if run.id in self.drives or run.id in self._claiming or is_on_temporal(run.owner):
            return True
        return run.owner is not None and run.owner != presence.owner and presence.is_alive(run.owner)
