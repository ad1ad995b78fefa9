"""Runs templates on the real engine and store, in virtual time, with bodies that the test writes."""

import asyncio
import textwrap
from types import SimpleNamespace

import stepwell
from stepwell.app.viewing import run_of
from stepwell.bodies.basics import SET, TRIGGER
from stepwell.bodies.call_pipeline import call_pipeline_body
from stepwell.bodies.condition import CONDITION
from stepwell.bodies.group import GROUP
from stepwell.core.graph import Startable
from stepwell.core.records import Signal, step_path
from stepwell.engine.registry import PipelineBodyRegistry, marked_body
from stepwell.engine.services import Settings
from stepwell.formats.templates import template_from_text
from stepwell.store.history import SqlHistory
from tests.simulation.world import World


class Bench:
    """`bodyKey: act` does what its extras say: take `seconds`, spend `usd`, then `fail`, `await` or give `output`."""

    def __init__(self, **settings):
        self.world = World(settings=Settings(**{"signal_poll_ms": 60_000, **settings}))
        self.world.latency = lambda: 0
        self.calls = []
        """The path of each call of `act`, with its virtual second."""
        self.most_at_once = 0
        self._at_once = 0
        self.bodies = [TRIGGER, SET, CONDITION, GROUP, call_pipeline_body(self.world.startable, PipelineBodyRegistry())]
        self.process = self.world.spawn(*self.bodies)
        self.run_id = None

        @self.body("act")
        async def act(ctx):
            self.calls.append((step_path((ctx.step.id, ctx.index)), round(self.world.loop.time(), 3)))
            if "usd" in ctx.extras:
                ctx.report_usage(input_tokens=10, output_tokens=1, cost_usd=ctx.extras["usd"])
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            try:
                await asyncio.sleep(ctx.extras.get("seconds", 0))
            finally:
                self._at_once -= 1
            if ctx.attempt <= ctx.extras.get("fail", 0):
                return stepwell.StepResult.failed(f"failure {ctx.attempt}")
            if "await" in ctx.extras:
                return ctx.wakeups or stepwell.StepResult.suspend(*ctx.extras["await"])
            return ctx.extras.get("output", ctx.step.id)

    @property
    def called(self):
        return [path for path, _ in self.calls]

    def body(self, key):
        def register(function):
            self.bodies.append(marked_body(stepwell.body(key)(function)))
            self.process.bodies.add(self.bodies[-1])

        return register

    def define(self, template_id, text):
        graph = template_from_text(textwrap.dedent(text), f"{template_id}.yaml", self.process.bodies.catalog).graph
        self.world.templates[template_id] = graph
        return graph

    def start(self, text, payload=None, event_type="manual"):
        template = Startable(self.define("main", text), 1, is_enabled=True)
        self.run_id = self.do(self.process.engine.start(template, payload or {}, event_type=event_type)).run_id

    def run(self, text, payload=None, event_type="manual"):
        self.start(text, payload, event_type)
        return self.finish()

    def finish(self):
        """Lets time pass until the process has let the run go."""
        if drive := self.process.engine.drives.get(self.run_id):
            self.world.loop.run_until_complete(drive.task)
        return self.read()

    def read(self, run_id=None):
        runtime = SimpleNamespace(files=self.world, built_in_catalog={})
        history = SqlHistory(self.process.database, self.world.graphs)
        return run_of(self.do(history.whole(run_id or self.run_id, with_attempts=True)), runtime)

    def wait(self, seconds):
        self.world.loop.run_until_complete(asyncio.sleep(seconds))

    def crash(self):
        self.process.crash()
        self.process = self.world.spawn(*self.bodies)

    def resume(self):
        assert self.do(self.process.engine.resume(self.do(self.process.store.find(self.run_id))))
        return self.finish()

    def retry(self):
        assert self.do(self.process.engine.retry(self.do(self.process.store.find(self.run_id))))
        return self.finish()

    def signal(self, kind, event=None, payload=None, run_id=None):
        signal = Signal(run_id or self.run_id, kind, self.world.clock.now(), event, payload)
        return self.do(self.process.engine.send(self.run_id, signal))

    def close(self):
        self.world.close()

    def do(self, coroutine):
        return self.world.loop.run_until_complete(self.process.do(coroutine))


def statuses(run):
    return {step.id: step.status.value for step in run.steps}


def step(run, step_id):
    return next(each for each in run.steps if each.id == step_id)
