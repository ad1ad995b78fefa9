"""A workspace that works with nobody there."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from stepwell.app.adoption import Adoption
from stepwell.app.pull_polling import PullPoller
from stepwell.app.scheduling import UnattendedStarts
from stepwell.app.skill_watch import SkillWatch
from stepwell.app.sweeping import SWEEP_EVERY_MS, sweep_this_host
from stepwell.app.upkeep import FIRINGS_KEPT_MS
from stepwell.app.webhooks import Webhooks, unset_secrets
from stepwell.app.workspace import Workspace
from stepwell.core.errors import StepwellError

_POLL_MS = 250
_ORPHAN_CHECK_MS = 2000
_FORGET_MS = 3_600_000
_AFTER_FAULT_MS = 2000
_LINGER_MS = 30_000

_log = logging.getLogger("stepwell")


class Service:
    """Fires schedules and events, and continues every run that needs a process. Make it before anything is run."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.runtime = runtime = workspace._runtime
        runtime.linger_ms = _LINGER_MS
        # A broken configuration, plugin or database is refused now, not at the first firing.
        runtime.bodies()
        runtime.engine.on_fault = lambda run_id, error: _log.error("run %s stopped as last stored: %s", run_id, error)
        self.webhooks = Webhooks(runtime, workspace._firer)
        self._starts = UnattendedStarts(runtime, workspace._firer)
        self._adoption = Adoption(runtime)
        self._watchers = (PullPoller(runtime), SkillWatch(runtime))
        self._duties: dict[Callable[[], Awaitable[object]], asyncio.Task[None]] = {}
        self._has_news = asyncio.Event()
        runtime.on_news = self._has_news.set

    async def work(self) -> None:
        """Until it is cancelled. Each duty is a task of its own, so a slow or failing one holds up no other."""
        clock = self.runtime.clock
        timed = {self._adoption.recover_orphans: _ORPHAN_CHECK_MS, self._forget: _FORGET_MS}
        timed |= {each.look: each.period_ms for each in self._watchers if each.period_ms is not None}
        timed |= {self._sweep: SWEEP_EVERY_MS} if self.runtime.is_shared else {}
        next_at = dict.fromkeys(timed, 0)
        self._begin(self.runtime.seeded_stores)
        self._begin(self._adoption.offer_bodies)
        self._begin(self._report_unset_secrets)
        try:
            while True:
                self._has_news.clear()
                now = clock.now()
                for duty, period in timed.items():
                    # The second test notices a clock that was set back.
                    if not now < next_at[duty] <= now + period:
                        next_at[duty] = now + period
                        self._begin(duty)
                timer = clock.call_at(await self._follow_agenda(now), self._has_news.set)
                await self._has_news.wait()
                timer.cancel()
        finally:
            for task in self._duties.values():
                task.cancel()
            await asyncio.gather(*self._duties.values(), return_exceptions=True)

    async def _follow_agenda(self, now: int) -> int:
        """Gives the time at which to look again."""
        try:
            agenda = await self.runtime.stores.agenda.current()
        except StepwellError as error:
            _log.error("%s", error)
            return now + _AFTER_FAULT_MS
        if agenda.has_events:
            self._begin(self._starts.fire_events, is_repeated=True)
        if agenda.next_slot is not None and agenda.next_slot <= now:
            self._begin(self._starts.fire_due_slots, is_repeated=True)
        if agenda.has_mail or (agenda.next_wake is not None and agenda.next_wake <= now):
            self._begin(self._wake)
        return min(
            [now + _POLL_MS, *(at for at in (agenda.next_slot, agenda.next_wake) if at is not None and at > now)]
        )

    def _begin(self, duty: Callable[[], Awaitable[object]], *, is_repeated: bool = False) -> None:
        async def attend() -> None:
            try:
                await duty()
            except Exception as error:
                _log.error("%s", error, exc_info=not isinstance(error, StepwellError))
                await self.runtime.clock.sleep(_AFTER_FAULT_MS)
            if is_repeated:
                self._has_news.set()

        if not self.runtime.is_paused and (duty not in self._duties or self._duties[duty].done()):
            self._duties[duty] = asyncio.create_task(attend())

    async def _report_unset_secrets(self) -> None:
        for fault in await unset_secrets(self.runtime):
            _log.error("%s", fault)

    async def _wake(self) -> None:
        while await self._adoption.wake_due_runs():
            pass

    async def _sweep(self) -> None:
        await sweep_this_host(self.runtime)

    async def _forget(self) -> None:
        await self.runtime.stores.firings.forget(self.runtime.clock.now() - FIRINGS_KEPT_MS)
