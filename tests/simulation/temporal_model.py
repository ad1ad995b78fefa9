"""As much of Temporal as the real workflow asks for, in virtual time, with the faults that Temporal allows itself.

`tests/cluster` holds the same workflow to a real server.
"""

import asyncio
import contextvars
from datetime import UTC, datetime
from types import SimpleNamespace

from temporalio import exceptions

from stepwell.cluster.workflow import RunWorkflow
from stepwell.core.errors import StoreError

_EVENTS_OF_AN_ATTEMPT = 6


class _ContinuedError(Exception):
    pass


class TemporalModel:
    """Stands in for the module `temporalio.workflow`, for one run."""

    def __init__(self, world, choose_worker, tally):
        self.is_stormy = False
        self.activities = set()
        self._world = world
        self._choose_worker = choose_worker
        self._tally = tally
        self._workflow = self._task = None
        self._events = 0

    @property
    def is_idle(self):
        return not self.activities and (self._workflow is None or self._is_waiting)

    async def nudge(self, run_id):
        if self.is_stormy and self._world.random.random() < 0.3:
            return False
        if self._workflow is None:
            self._begin(run_id)
        self._workflow.nudge()
        return True

    def _begin(self, run_id):
        self._workflow, self._events, self._is_waiting = RunWorkflow(), 0, False
        self._task = self._world.loop.create_task(self._execute(run_id), context=contextvars.Context())

    async def _execute(self, run_id):
        try:
            await self._workflow.run(run_id)
            self._workflow = None
        except _ContinuedError:
            self._tally["continued as new"] += 1
            self._begin(run_id)
        except Exception as error:
            self._world.fail(error)

    # What the workflow calls

    def now(self):
        return datetime.fromtimestamp(self._world.clock.now() / 1000, UTC)

    def info(self):
        return SimpleNamespace(get_current_history_length=lambda: self._events, get_current_history_size=lambda: 0)

    def continue_as_new(self, run_id):
        raise _ContinuedError

    async def wait_condition(self, condition, timeout):  # noqa: ASYNC109
        workflow, is_met = self._workflow, asyncio.Event()
        watched = type(
            "Watched", (RunWorkflow,), {"__setattr__": lambda *change: is_met.set() or object.__setattr__(*change)}
        )
        workflow.__class__, self._is_waiting = watched, True
        try:
            async with asyncio.timeout(timeout and timeout.total_seconds()):
                while not condition():
                    is_met.clear()
                    await is_met.wait()
        finally:
            workflow.__class__, self._is_waiting = RunWorkflow, False

    async def execute_local_activity(self, name, request, **_):
        """A turn whose worker dies, or whose result is not recorded, is taken again, by any worker."""
        chance = self._world.random
        while True:
            worker = self._choose_worker()
            taking = worker.do(worker.engine.turns.take(request))
            if self.is_stormy and chance.random() < 0.05:
                self._tally["turns that two workers took at once"] += 1
                taking.add_done_callback(self._heed)
                continue
            await asyncio.wait([taking])
            if self._heed(taking) and not (self.is_stormy and chance.random() < 0.1):
                self._events += 1
                return taking.result()
            self._tally["turns taken again"] += 1
            await asyncio.sleep(0.2)

    async def execute_activity(self, name, call_id, heartbeat_timeout, **_):
        self._events += _EVENTS_OF_AN_ATTEMPT
        self.activities.add(token := object())
        try:
            await asyncio.sleep(self._world.random.choice((0, 0.01, 0.2)))
            if not (self.is_stormy and self._world.random.random() < 0.05):
                worker = self._choose_worker()
                await asyncio.wait([working := worker.do(_attempt(worker, call_id))])
                if self._heed(working):
                    return
            await asyncio.sleep(heartbeat_timeout.total_seconds())
            self._tally["attempts that timed out"] += 1
            names = dict.fromkeys(("identity", "activity_type", "activity_id"), "")
            raise exceptions.ActivityError("", scheduled_event_id=0, started_event_id=0, retry_state=None, **names)
        finally:
            self.activities.remove(token)

    def _heed(self, task):
        """Whether it succeeded. Only a crash or the database may keep it from that."""
        if task.cancelled() or isinstance(error := task.exception(), StoreError):
            return False
        if error is not None:
            self._world.fail(error)
        return error is None


async def _attempt(worker, call_id):
    await worker.engine.attempts.begin(call_id).task
