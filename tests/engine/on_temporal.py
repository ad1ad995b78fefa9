"""The same bench on the cluster's driver: a real Temporal server, the real workflow, turns and attempts.

Turns and attempts run on the bench's virtual loop, whose time stands still while Temporal owes it anything. Temporal's
own timers run in real time, so a virtual one takes their place; `tests/cluster` has the real ones.
"""

import asyncio
import queue
import threading
import uuid
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from stepwell.cluster.connection import Connection, connect
from stepwell.cluster.layout import Layout, Limits
from stepwell.cluster.messages import ATTEMPT, TURN, Turn, TurnRequest
from stepwell.cluster.workflow import RunWorkflow
from tests.engine.bench import Bench
from tests.simulation.workers import WorkerEngine
from tests.support.cli import PATIENCE_SECONDS

_LAYOUT = Layout("bench", Limits(heartbeat_timeout_ms=3_600_000, max_history_events=40_000))


class Switchboard:
    """The SDK's workers, in a thread. They pass each activity on to the bench whose run it is."""

    def __init__(self, address):
        self.inboxes = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._do(self._open(address))

    def nudge(self, run_id):
        assert self._do(self._connection.nudge(run_id))

    def close(self):
        for worker in self._workers:
            self._do(worker.shutdown())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _do(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(PATIENCE_SECONDS)

    async def _open(self, address):
        client = await connect(address, "default", {})
        self._connection = Connection(client, _LAYOUT)

        @activity.defn(name=TURN)
        async def turn(request: TurnRequest) -> Turn:
            return await self._pass_on(request) or Turn(has_ended=True)

        @activity.defn(name=ATTEMPT)
        async def attempt(call_id: str) -> None:
            await self._pass_on(call_id)

        runs = {"workflows": [RunWorkflow], "workflow_runner": UnsandboxedWorkflowRunner(), "activities": [turn]}
        self._workers = [
            Worker(client, task_queue=_LAYOUT.runs_queue, no_remote_activities=True, **runs),
            Worker(client, task_queue=_LAYOUT.steps_queue("default", None), activities=[attempt]),
        ]
        self._running = [asyncio.create_task(worker.run()) for worker in self._workers]

    async def _pass_on(self, message):
        if (inbox := self.inboxes.get(activity.info().workflow_id)) is None:
            return None
        inbox.put((message, answer := Future()))
        return await asyncio.wrap_future(answer)


@dataclass
class _Line:
    """To the workflow of one root run."""

    run_id: str
    inbox: queue.SimpleQueue = field(default_factory=queue.SimpleQueue)
    engine: "_Engine | None" = None
    """Of the process that works on it. As on the embedded driver, nothing moves while there is none."""
    wants_turn: bool = False
    offered: dict = field(default_factory=dict)
    """The answer to each offer, once Temporal has delivered it."""
    going: dict = field(default_factory=dict)
    over: set = field(default_factory=set)
    """Attempts whose end the workflow has yet to hear of."""
    failed: list = field(default_factory=list)
    timer: asyncio.TimerHandle | None = None
    is_let_go: asyncio.Event = field(default_factory=asyncio.Event)


class _Engine(WorkerEngine):
    def __init__(self, bench, process):
        super().__init__(process, _LAYOUT, self._to_itself)
        self.bench, self.process = bench, process

    async def _to_itself(self):
        return self

    async def nudge(self, run_id):
        self.bench.line(run_id).wants_turn = True

    def pause(self, *, force=False):
        self.bench.world.loop.call_soon(self._pause, force)

    def _pause(self, force):
        self.attempts.pause(force=force)
        for line in self.bench.lines.values():
            line.engine = None
            self.bench.world.loop.call_later(1, line.is_let_go.set)

    def _followed(self, run_id, *, is_new):
        line = self.bench.line(run_id)
        line.engine = self
        line.is_let_go.clear()
        return super()._followed(run_id, is_new=is_new)


class TemporalBench(Bench):
    def __init__(self, switchboard, **settings):
        super().__init__(**settings)
        self.lines = {}
        self._switchboard = switchboard
        self._fault = self._is_still = None
        world, prefix = self.world, uuid.uuid4().hex[:8]
        spawn, new_run_id, self._pass_time = world.spawn, world.new_run_id, world.loop.select
        world.spawn = lambda *bodies: self._as_worker(spawn(*bodies))
        world.new_run_id = lambda: f"{new_run_id()}-{prefix}"
        world.loop.select = self._select
        world.loop.set_exception_handler(lambda _, what: setattr(self, "_fault", AssertionError(what)))
        self._as_worker(self.process)

    def line(self, run_id):
        if run_id not in self.lines:
            self.lines[run_id] = _Line(run_id)
            self._switchboard.inboxes[_LAYOUT.workflow_id(run_id)] = self.lines[run_id].inbox
        return self.lines[run_id]

    def start(self, *arguments):
        super().start(*arguments)
        self._is_still = self.world.loop.create_future()
        self.world.loop.run_until_complete(self._is_still)

    def finish(self):
        self.world.loop.run_until_complete(self.lines[self.run_id].is_let_go.wait())
        return self.read()

    def close(self):
        for line in self.lines.values():
            line.engine = None
            del self._switchboard.inboxes[_LAYOUT.workflow_id(line.run_id)]
            while not line.inbox.empty():
                line.inbox.get()[1].set_result(None)
        super().close()

    def _as_worker(self, process):
        process.engine = _Engine(self, process)
        return process

    def _select(self, timeout):
        """Called when the virtual loop has nothing left to do at this instant."""
        if self._fault is not None:
            raise self._fault
        for line in self.lines.values() if timeout != 0 else ():
            if line.engine and line.engine.process.is_up and (line.offered or line.wants_turn):
                self._await_temporal(line)
                return []
        if timeout != 0 and self._is_still is not None and not self._is_still.done():
            self._is_still.set_result(None)
            return []
        return self._pass_time(timeout)

    def _await_temporal(self, line):
        """Attempts start in the order of their offers, and a turn is taken once it has all the news of the instant."""
        is_nudged = False
        while not line.offered or None in line.offered.values():
            if not (line.offered or line.over or is_nudged) and line.inbox.empty():
                self._switchboard.nudge(line.run_id)
                is_nudged = True
            message, answer = line.inbox.get(timeout=PATIENCE_SECONDS)
            if isinstance(message, str):
                line.offered[message] = answer
                continue
            line.failed += message.failed
            line.over &= {*message.pending}
            if not line.offered and not line.over:
                line.wants_turn = False
                line.engine.process.do(self._take_turn(line, replace(message, failed=line.failed), answer))
                return
            answer.set_result(Turn(max_history_events=_LAYOUT.limits.max_history_events))
        line.going |= line.offered
        for call_id in line.offered:
            line.engine.process.do(self._attempt(line, line.engine, call_id))
        line.offered = {}

    async def _take_turn(self, line, request, answer):
        engine = line.engine
        try:
            turn = await engine.turns.take(request)
        except Exception as error:
            self._fault = error
            raise
        line.failed, line.offered = [], dict.fromkeys(offer.call_id for offer in turn.offers)
        for call_id in line.going.keys() & turn.withdrawn:
            line.going.pop(call_id).set_result(None)
        answer.set_result(replace(turn, wake_in_ms=None))
        if line.timer is not None:
            line.timer.cancel()
        if turn.is_let_go:
            line.engine = None
            line.is_let_go.set()
        elif turn.wake_in_ms is not None:
            line.timer = self.world.loop.call_later(turn.wake_in_ms / 1000, setattr, line, "wants_turn", True)
        await engine.attempts.heed_stops()

    async def _attempt(self, line, engine, call_id):
        try:
            await engine.attempts.begin(call_id).task
        except Exception as error:
            self._fault = error
        finally:
            if answer := line.going.pop(call_id, None):
                line.over.add(call_id)
                line.wants_turn = True
                if engine.process.is_up:
                    answer.set_result(None)
                else:
                    answer.set_exception(ApplicationError("gone", category=ApplicationErrorCategory.BENIGN))
