"""Takes over the runs that need a process and have none."""

import asyncio
import logging
from collections.abc import Iterable
from functools import lru_cache, partial
from itertools import islice

from stepwell.app.firing import MOST_DRIVEN
from stepwell.app.hosts import is_another
from stepwell.app.runtime import Runtime
from stepwell.core.records import RunRecord
from stepwell.engine.base import Underway

_AT_A_TIME = 50
_MOST_TOLD = 1000
_REST_AFTER_FAULT_MS = 10_000

_log = logging.getLogger("stepwell")


class Adoption:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._resting: dict[str, int] = {}
        # Says it once, though the run is looked at again and again.
        self._tell_of_home = lru_cache(_MOST_TOLD)(
            partial(_log.warning, 'run %s is left to the host "%s", which has its files')
        )

    async def wake_due_runs(self) -> bool:
        """Those whose time has come, or that have been sent a signal. Gives whether there was any to take."""
        limit = _AT_A_TIME + len(self._resting)
        return await self._adopt_all(await self._runtime.stores.agenda.runs_to_wake(self._runtime.clock.now(), limit))

    async def recover_orphans(self) -> None:
        """Those whose process is gone, or that this one gave up when it could not store."""
        runtime = self._runtime
        owners = await runtime.stores.agenda.owners()
        me = None if runtime.link else runtime.engine.owner
        alive = {owner for owner in set(owners.values()) if owner != me and runtime.is_alive(owner)}
        await self._adopt_all(run for run, owner in owners.items() if owner not in alive and not runtime.drive_of(run))

    async def offer_bodies(self) -> None:
        """This process may have a plugin that an earlier one lacked."""
        await self._adopt_all(await self._runtime.stores.agenda.runs_without_a_body())

    async def _adopt_all(self, run_ids: Iterable[str]) -> bool:
        runtime = self._runtime
        now, has_adopted = runtime.clock.now(), False
        self._resting = {run_id: until for run_id, until in self._resting.items() if until > now}
        waiting = (run_id for run_id in run_ids if run_id not in self._resting)
        while (
            not runtime.is_paused and runtime.engine.load < MOST_DRIVEN and (some := list(islice(waiting, _AT_A_TIME)))
        ):
            has_adopted |= any(await asyncio.gather(*map(self._adopt, some)))
        return has_adopted

    async def _adopt(self, run_id: str) -> Underway | None:
        try:
            run = await self._runtime.stores.runs.find(run_id)
            if run is None or run.status.has_ended or await self._is_left_to_its_host(run):
                return None
            return await self._runtime.engine.resume(run)
        except Exception as error:
            _log.error("run %s cannot be continued, and will be tried again: %s", run_id, error)
            self._resting[run_id] = self._runtime.clock.now() + _REST_AFTER_FAULT_MS
            return None

    async def _is_left_to_its_host(self, run: RunRecord) -> bool:
        """Here, its steps would fail for want of its files."""
        runtime = self._runtime
        if runtime.hosted_runs is None:
            return False
        if not is_another(runtime, home := await runtime.stores.homes.host_of_run(run.id)):
            return False
        self._tell_of_home(run.id, home)
        self._resting[run.id] = runtime.clock.now() + _REST_AFTER_FAULT_MS
        return True
