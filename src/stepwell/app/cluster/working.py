"""A worker: takes the turns of a workspace's runs, and runs their bodies."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from stepwell.app.adoption import Adoption
from stepwell.app.cluster.forks import fork_here
from stepwell.app.cluster.places import HostPlaces
from stepwell.app.runtime import Runtime
from stepwell.app.sweeping import SWEEP_EVERY_MS, sweep_this_host
from stepwell.cluster.attempts import Attempts
from stepwell.cluster.relay import Relay
from stepwell.cluster.turns import Turns
from stepwell.core.errors import StepwellError
from stepwell.store.cluster.attempts import SqlAttempts
from stepwell.store.cluster.turns import SqlTurns

if TYPE_CHECKING:
    from stepwell.cluster.connection import Connection

_SIGNAL_POLL_MS = 250
_SCRIPT_CHECK_MS = 500
_TEMPORAL_CHECK_MS = 5000
_ORPHAN_CHECK_MS = 10_000
_FORCED_EXIT_SECONDS = 10

_log = logging.getLogger("stepwell")


class Worker:
    def __init__(self, runtime: Runtime, queues: Collection[str]) -> None:
        if runtime.link is None:
            raise StepwellError(
                "this workspace runs its steps in the process that starts them, so it needs no worker. "
                "To change that, add to stepwell.yaml: temporal: {address: HOST:7233}"
            )
        self._link = runtime.link
        self._runtime = runtime
        self._queues = queues
        self._namespace_id: str | None = None
        self._stopping = asyncio.Event()
        self._is_forced = asyncio.Event()
        runtime.bodies()
        services = runtime.engine.services
        settings = replace(services.settings, signal_poll_ms=_SIGNAL_POLL_MS)
        self._services = replace(services, presence=runtime.presence, settings=settings)
        self._places = HostPlaces(runtime) if runtime.is_shared else None
        self.host = self._places.host if self._places else None
        store = SqlAttempts(runtime.stores.database, runtime.stores.graphs)
        self._attempts = Attempts(self._services, store, self.host, runtime.flush_logs)

    def stop(self, *, force: bool) -> None:
        """Without `force`, a body that is not idempotent may finish. Other workers take the rest."""
        self._stopping.set()
        self._attempts.pause(force=force)
        if force:
            self._is_forced.set()

    async def work(self, on_ready: Callable[[], None]) -> None:
        """Until `stop`."""
        from stepwell.cluster.worker import Activities, run_until, sdk_workers

        runtime, connection = self._runtime, await self._link.connect()
        stores, adoption = runtime.stores, Adoption(runtime)
        turns = Turns(self._services, SqlTurns(stores.database, stores.graphs), connection.layout, self._places)
        runtime.trace_by(lambda _: turns.announcing)
        await runtime.presence.clean_up_after_the_dead()
        await adoption.offer_bodies()
        activities = Activities(connection, turns, self._attempts, partial(fork_here, runtime))
        slots = self._services.settings.max_concurrent_steps
        workers = sdk_workers(connection, activities, self._queues, self.host, slots)
        relay = Relay(self._link.hand_overs, runtime.clock, connection.nudge)
        duties = [
            asyncio.create_task(duty)
            for duty in (
                self._attempts.watch(),
                relay.work(),
                self._every(_TEMPORAL_CHECK_MS, partial(self._look_at_temporal, connection, relay)),
                self._every(_SCRIPT_CHECK_MS, runtime.presence.clean_up_after_the_dead),
                self._every(_ORPHAN_CHECK_MS, adoption.recover_orphans),
                self._every(SWEEP_EVERY_MS, partial(sweep_this_host, runtime)),
            )
        ]
        on_ready()
        running, impatience = asyncio.create_task(run_until(workers, self._stopping)), asyncio.create_task(self._tire())
        try:
            await asyncio.wait([running, impatience], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in (*duties, impatience):
                task.cancel()
            await asyncio.gather(*duties, return_exceptions=True)
        if not running.done():
            raise WorkerStuckError
        running.result()

    async def _look_at_temporal(self, connection: "Connection", relay: Relay) -> None:
        """Raises during an outage, which so gets into the log. After one, the server may have lost its workflows."""
        from stepwell.cluster.connection import namespace_id

        before, self._namespace_id = self._namespace_id, None
        self._namespace_id = await namespace_id(connection.client)
        if self._namespace_id != before:
            relay.nudge_all_soon()
        if await self._link.has_been_left():
            self.stop(force=False)
            raise StepwellError("the workspace has been taken off this Temporal server, so this worker stops.")

    async def _tire(self) -> None:
        """With the database or Temporal down, not even a stopped body can be reported."""
        await self._is_forced.wait()
        await asyncio.sleep(_FORCED_EXIT_SECONDS)

    async def _every(self, period_ms: int, duty: Callable[[], Awaitable[object]]) -> None:
        said = None
        while True:
            try:
                await duty()
                said = None
            except (StepwellError, OSError) as error:
                if str(error) != said:
                    _log.error("%s", said := str(error))
            await self._runtime.clock.sleep(period_ms)


class WorkerStuckError(Exception):
    """The process must exit without waiting for its tasks, which is no worse than a crash."""
