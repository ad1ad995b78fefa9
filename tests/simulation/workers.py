"""The same scenario and invariants on the cluster's driver: any process takes any turn, and any attempt."""

import asyncio
import contextvars
from contextlib import suppress
from dataclasses import replace
from functools import partial
from unittest.mock import patch

from stepwell.cluster.attempts import Attempts
from stepwell.cluster.layout import Layout, Limits
from stepwell.cluster.relay import Relay
from stepwell.cluster.remote import RemoteEngine
from stepwell.cluster.turns import Turns
from stepwell.core.errors import StoreError
from stepwell.store.cluster.attempts import SqlAttempts
from stepwell.store.cluster.hand_overs import SqlHandOvers
from stepwell.store.cluster.turns import SqlTurns
from tests.simulation.scenario import Case, Scenario
from tests.simulation.temporal_model import TemporalModel
from tests.simulation.world import Process

_LAYOUT = Layout("simulation", Limits(heartbeat_timeout_ms=3000, max_history_events=40))


def simulate_on_workers(seed):
    case = Case(seed)
    case.settings = replace(case.settings, linger_ms=None)
    return WorkerScenario(case, case.faults, is_stormy=True).play().tally


class WorkerEngine(RemoteEngine):
    """Of a process that starts runs, and is a worker too."""

    def __init__(self, process, layout, connect):
        services, tables = process.engine.services, (process.database, process.world.graphs)
        super().__init__(services, SqlHandOvers(*tables), connect)
        self.turns = Turns(services, SqlTurns(*tables), layout, None)
        self.attempts = Attempts(services, SqlAttempts(*tables), None, partial(asyncio.sleep, 0))


class WorkerScenario(Scenario):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.invariants.is_spread = True
        self._temporal = TemporalModel(self.world, self._any_worker, self.tally)
        self._temporal.is_stormy = self.is_stormy
        self._leaving = set()
        # It only reads, so it never crashes.
        self._hand_overs = SqlHandOvers(Process(self.world, "relay", ()).database, self.world.graphs)

    def play(self):
        with patch("stepwell.cluster.workflow.workflow", self._temporal), patch("stepwell.cluster.attempt._log"):
            return super().play()

    async def _main(self):
        relay = Relay(self._hand_overs, _Slow(self.world.clock), self._temporal.nudge)
        self._duties = [
            self.world.loop.create_task(duty, context=contextvars.Context()) for duty in (relay.work(), self._watch())
        ]
        await super()._main()

    async def _watch(self):
        async def heed(attempts):
            with suppress(StoreError):
                await attempts.heed_stops()

        while True:
            await asyncio.sleep(0.25 if self._temporal.activities else 1)
            for process in (each for each in self.world.processes if each.is_up and each.tasks):
                process.do(heed(process.engine.attempts))

    def _new_process(self):
        async def connect():
            return self._temporal

        process = self.world.spawn(*self._bodies)
        process.engine = WorkerEngine(process, _LAYOUT, connect)
        return process

    def _any_worker(self):
        alive = [each for each in self.world.processes if each.is_up and each not in self._leaving]
        return self._random.choice(alive) if len(alive) > self._random.randint(0, 2) else self._new_process()

    _any_process = _any_worker

    def _disturb(self):
        if self.root is None:
            super()._disturb()
            return
        process = self._any_worker()
        action = self._random.choice(["take over", "take over", "cancel", "kill", "pause", "nothing"])
        self.tally[action] += 1
        if action == "kill":
            process.crash()
        elif action == "pause":
            self.world.loop.create_task(self._pause(process))
        elif action != "nothing":
            process.do(self._take_over(process) if action == "take over" else self._cancel(process))

    async def _pause(self, process):
        self._leaving.add(process)
        process.engine.attempts.pause(force=self._random.random() < 0.4)
        while process.tasks:
            await asyncio.wait(list(process.tasks))
        process.crash()

    async def _follow(self, beginning):
        try:
            await beginning
        except StoreError:
            pass
        except Exception as error:
            self.world.fail(error)

    async def _quiet(self):
        """No operator has to resume anything: workers go on until the run ends or waits for an answer."""
        self._temporal.is_stormy = False
        for sender in self._senders:
            sender.cancel()
        while (  # noqa: ASYNC110
            any(process.tasks for process in self.world.processes)
            or not self._temporal.is_idle
            or (self.root and await self._hand_overs.is_going(self.root.id, self.world.clock.now()))
        ):
            await asyncio.sleep(0.37)


class _Slow:
    """Spares the simulation most of the relay's polls."""

    def __init__(self, clock):
        self.now = clock.now

    async def sleep(self, milliseconds):
        await asyncio.sleep(milliseconds / 100)
