"""Runs the calls that reach this worker."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from stepwell.cluster.attempt import Attempt, Station
from stepwell.cluster.ports import AttemptStore, Stop
from stepwell.cluster.scenes import Scenes
from stepwell.core.errors import StoreError
from stepwell.engine.services import Services


class Attempts:
    def __init__(
        self, services: Services, store: AttemptStore, host: str | None, flush_logs: Callable[[], Awaitable[None]]
    ) -> None:
        slots = asyncio.Semaphore(services.settings.max_concurrent_steps)
        self._station = Station(services, store, Scenes(services, store), slots, host, flush_logs)
        self._going: dict[Attempt, None] = {}
        self._is_paused = False

    def begin(self, call_id: str) -> Attempt:
        attempt = Attempt(self._station, call_id)
        self._going[attempt] = None
        attempt.task.add_done_callback(lambda _: self._going.pop(attempt))
        if self._is_paused:
            attempt.give_up(force=False)
        return attempt

    def pause(self, *, force: bool) -> None:
        """Leaves the calls to other workers. Without `force`, those that are not idempotent may finish."""
        self._is_paused = True
        for attempt in self._going:
            attempt.give_up(force=force)

    async def watch(self) -> None:
        """Until it is cancelled."""
        services = self._station.services
        while True:
            await services.clock.sleep(services.settings.signal_poll_ms)
            with suppress(StoreError):
                await self.heed_stops()

    async def heed_stops(self) -> None:
        if running := [attempt for attempt in self._going if attempt.is_running]:
            asked_at = self._station.services.clock.now()
            stops = await self._station.store.stops([attempt.call_id for attempt in running])
            for attempt in running:
                # A call that has ended without this worker has been given up for lost.
                attempt.heed(stops.get(attempt.call_id, Stop.FORCED), asked_at)
