"""One call in a worker: claim it, run its body, store what came of it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from stepwell.cluster.ports import AttemptStore, Call, Ending, Stop
from stepwell.cluster.scenes import Scenes
from stepwell.core.errors import StepError, StoreError
from stepwell.core.explanations import unregistered
from stepwell.core.outputs import storable_message
from stepwell.core.records import StepRecord
from stepwell.core.results import StepResult
from stepwell.core.usage import Charge
from stepwell.engine.body_call import STOPPED, BodyCall
from stepwell.engine.context import StepContext
from stepwell.engine.patience import become_patient
from stepwell.engine.services import Services

ResultT = TypeVar("ResultT")

_FIRST_WAIT_MS, _LONGEST_WAIT_MS = 50, 2000

_log = logging.getLogger("stepwell")


@dataclass(frozen=True)
class Station:
    """What all attempts of one worker share."""

    services: Services
    store: AttemptStore
    scenes: Scenes
    slots: asyncio.Semaphore
    host: str | None
    flush_logs: Callable[[], Awaitable[None]]


class Attempt:
    def __init__(self, station: Station, call_id: str) -> None:
        self.call_id = call_id
        self._station = station
        self._clock = station.services.clock
        self._loop = asyncio.get_running_loop()
        self._call: Call | None = None
        self._body: BodyCall | None = None
        self._stop = Stop.NO
        self._is_given_up = self._is_overdue = False
        self._confirmed_at = self._clock.now()
        self._unstored: list[Charge | str] = []
        self._storing: asyncio.Task[None] | None = None
        self.task = self._loop.create_task(self._run())

    @property
    def is_running(self) -> bool:
        return self._body is not None

    def heed(self, stop: Stop, as_of: int) -> None:
        self._confirmed_at = as_of
        self._stop_at(stop)

    def give_up(self, *, force: bool) -> None:
        self._is_given_up = True
        if force or (self._call is not None and self._call.is_idempotent):
            self._stop_at(Stop.FORCED if force else Stop.ASKED)

    def cut_off(self, grace_ms: int) -> None:
        """Temporal will soon take this worker for dead.

        A body that cannot be repeated goes on for as long as the database says that nobody has given it up.
        """
        self.give_up(force=self._clock.now() - self._confirmed_at > grace_ms)

    async def _run(self) -> None:
        become_patient()
        station = self._station
        async with station.slots:
            if (claimed := await self._persist(self._claim)) is None:
                return
            self._call, own = claimed
            self._confirmed_at = self._clock.now()
            try:
                ending, result = await self._perform(self._call, own)
            except Exception as error:
                if not isinstance(error, StepError):
                    _log.exception("a step of run %s could not be begun", self._call.run_id)
                message = storable_message(error, station.services.mask)
                ending, result = Ending.RETURNED, StepResult.failed(message, retry=False)
            await self._stored()
            await station.flush_logs()
            await self._persist(lambda: station.store.end(self.call_id, ending, result))

    async def _claim(self) -> tuple[Call, list[StepRecord]] | None:
        if self._is_given_up:
            return None
        station = self._station
        return await station.store.claim(self.call_id, station.services.presence.owner, station.host, self._clock.now())

    async def _perform(self, call: Call, own: list[StepRecord]) -> tuple[Ending, StepResult]:
        services, (step_id, index) = self._station.services, call.key
        scene = await self._persist(lambda: self._station.scenes.of(call.run_id, step_id, own))
        step = scene.graph.steps[step_id]
        if (body := services.bodies.get(step.body_key)) is None:
            raise StepError(f"it {unregistered(step)} on each worker.")
        if self._is_given_up and call.is_idempotent:
            return Ending.RETURNED, STOPPED
        surroundings, log = scene.around(step, index), services.files.open_log(call.run_id, call.key, call.attempt)
        context: StepContext = StepContext(
            surroundings, call.attempt, call.wakeups, log, services.mask, self._report, self._stored
        )
        ended: asyncio.Future[tuple[Ending, StepResult]] = self._loop.create_future()

        def hear(result: StepResult) -> None:
            if not ended.done():
                ended.set_result((Ending.OVERDUE if self._is_overdue else Ending.RETURNED, result))

        self._body = BodyCall(body, scene.graph, context, hear)
        self._stop_at(self._stop)
        timer = None if step.timeout_ms is None else self._loop.call_later(step.timeout_ms / 1000, self._time_out)
        try:
            return await ended
        finally:
            self._body = None
            if timer is not None:
                timer.cancel()

    def _time_out(self) -> None:
        self._is_overdue = True
        self._stop_at(Stop.ASKED)

    def _stop_at(self, stop: Stop) -> None:
        self._stop = max(self._stop, stop)
        if self._stop and self._body is not None:
            self._body.stop(force=self._stop is Stop.FORCED)

    def _report(self, news: Charge | str) -> None:
        """From any thread."""
        self._unstored.append(news if isinstance(news, str) else replace(news, at=self._clock.now()))
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._begin_storing)

    def _begin_storing(self) -> None:
        if self._unstored and (self._storing is None or self._storing.done()):
            self._storing = self._loop.create_task(self._store_reports())

    async def _store_reports(self) -> None:
        call, store = self._call, self._station.store
        assert call is not None
        while count := len(self._unstored):
            await self._persist(lambda: store.report(call, self._unstored[:count]))
            del self._unstored[:count]

    async def _stored(self) -> None:
        self._begin_storing()
        if self._storing is not None:
            await asyncio.shield(self._storing)

    async def _persist(self, action: Callable[[], Awaitable[ResultT]]) -> ResultT:
        """A result may have cost money or be unrepeatable, so a fault of the database is waited out."""
        wait = _FIRST_WAIT_MS
        while True:
            try:
                return await action()
            except StoreError as error:
                if wait == _FIRST_WAIT_MS:
                    _log.error("%s This worker waits, and tries again.", error)
            await self._clock.sleep(wait)
            wait = min(2 * wait, _LONGEST_WAIT_MS)
