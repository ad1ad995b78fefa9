"""Runs one case: the real engine, on a virtual clock, in a workspace that is thrown away."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from stepwell.adapters.system import RandomIds
from stepwell.app.database_url import URL_VARIABLE
from stepwell.app.runtime import Runtime
from stepwell.app.testbed.clock import VirtualClock
from stepwell.app.testbed.memory import MemoryRuns
from stepwell.app.testbed.preparing import Prepared
from stepwell.app.testbed.stubs import Stubs
from stepwell.app.testbed.trace import Trace
from stepwell.app.wiring import wire
from stepwell.bodies.call_pipeline import call_pipeline_body
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.durations import as_epoch_ms, parse_duration
from stepwell.core.errors import StepError, StepwellError
from stepwell.core.graph import Graph, Startable
from stepwell.core.records import Signal
from stepwell.engine.base import Drive
from stepwell.engine.context import StepContext
from stepwell.engine.engine import PipelineEngine
from stepwell.engine.registry import Body, PipelineBodyRegistry
from stepwell.engine.services import Services, Settings


class _CountedIds:
    def __init__(self) -> None:
        self._numbers = count(1)

    def new_run_id(self) -> str:
        return f"test{next(self._numbers):08}"


async def perform(home: Runtime, prepared: Prepared, find: Callable[[str], Awaitable[Graph]]) -> Trace:
    """`home` lends its settings and plugins. `find` gives the template that a step calls."""
    setting, trace = prepared.case.setting, Trace()
    clock = VirtualClock(home.clock.now() if setting.now is None else as_epoch_ms(setting.now))
    with TemporaryDirectory(prefix="stepwell-test-", ignore_cleanup_errors=True) as scratch:
        folder = await asyncio.to_thread(Path(scratch).resolve)
        environment = {name: value for name, value in home.environment.items() if name != URL_VARIABLE}
        runtime = Runtime(folder, environment | {"STEPWELL_WORKSPACE": str(folder)}, wire)
        runtime.is_traced = False
        vars(runtime).update(clock=clock, config=home.config.model_copy(update={"temporal": None}), database_url=None)
        try:
            await asyncio.to_thread(_furnish, runtime, prepared)
            is_real = bool(prepared.case.real_stubs())
            store = MemoryRuns(clock, runtime.stores.runs if is_real else None)
            # A real step's idempotency key must not be that of the last test.
            ids = RandomIds() if is_real else _CountedIds()
            bodies = _Bodies(home, runtime, Stubs(prepared.stubs, clock, trace), find)
            bodies.cover(prepared.graph)
            limits = Settings(home.config.max_concurrent_steps, parse_duration(home.config.suspended_step_timeout))
            ports = (store, clock, ids, runtime.presence, runtime.files, bodies.registry)
            runtime.engine = engine = PipelineEngine(
                Services(*ports, home.mask, limits, [trace.hear], runtime.built_ins.home_of)
            )
            await _play(engine, clock, prepared, trace)
        finally:
            runtime.pause(force=True)
            await runtime.close()
    return trace


def _furnish(runtime: Runtime, prepared: Prepared) -> None:
    files = runtime.files
    files.create()
    for name, text in prepared.case.setting.files.items():
        try:
            (files.workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (files.workspace / name).write_text(text, "utf-8")
        except OSError as error:
            raise StepwellError(f'files: "{name}" cannot be written: {error.strerror}. Give it another name.') from None
    files.workspace = prepared.folder or files.workspace


class _Bodies:
    """The built-in ones are those of the throwaway workspace, so a real one stores nothing in the user's."""

    def __init__(self, home: Runtime, runtime: Runtime, stubs: Stubs, find: Callable[[str], Awaitable[Graph]]) -> None:
        self.registry = PipelineBodyRegistry()
        self._sources = (runtime.built_ins.registry, home.bodies())
        self._stubs = stubs
        self._find = find
        self._covered: set[Graph] = set()
        self.registry.add(stubs.around(call_pipeline_body(self._startable, self.registry)))

    def cover(self, graph: Graph) -> None:
        if graph not in self._covered:
            self._covered.add(graph)
            self._add(step.body_key for step in graph.all_steps() if step.body_key is not None)

    def _add(self, keys: Iterable[str]) -> None:
        for key in (key for key in keys if key not in self.registry):
            known = (body for source in self._sources if (body := source.get(key)))
            self.registry.add(self._stubs.around(next(known, Body(BodyDeclaration(key), _unregistered))))

    async def _startable(self, template_id: str) -> Startable:
        self.cover(graph := await self._find(template_id))
        return Startable(graph, 1, is_enabled=True)


async def _unregistered(ctx: StepContext) -> None:
    raise StepError(f'the body "{ctx.step.body_key}" is not registered. Add it under plugins, or stub the step.')


async def _play(engine: PipelineEngine, clock: VirtualClock, prepared: Prepared, trace: Trace) -> None:
    setting, began = prepared.case.setting, clock.now()
    try:
        new = engine.new_run(Startable(prepared.graph, 1, is_enabled=True), prepared.payload, (), setting.event_type)
    except StepwellError as error:
        trace.refusal = str(error)
        return
    drive = await engine.begin(new, prepared.graph)
    if setting.cancel_after is not None:
        cancel_at = began + parse_duration(setting.cancel_after)
        drive = await _drive(engine, clock, drive, cancel_at)
        if not new.status.has_ended:
            clock.jump_to(cancel_at)
            await engine.send(new.id, Signal(new.id, "cancel", clock.now()))
            drive = await engine.resume(new) or drive
    drive = await _drive(engine, clock, drive, None)
    trace.status, trace.error, trace.reason = new.status, new.error, new.reason
    trace.state = dict(drive.driver.machine.state.seen_by(None))
    # Stopping what still hangs is no part of the case.
    engine.services.listeners.clear()


async def _drive(engine: PipelineEngine, clock: VirtualClock, drive: Drive, until: int | None) -> Drive:
    """Takes the run up again at each deadline, as a server would."""
    run = drive.driver.run
    while True:
        await clock.run(drive.task, until)
        if not drive.task.done():
            return drive
        drive.task.result()
        if run.status.has_ended or run.wake_at is None or (until is not None and run.wake_at > until):
            return drive
        clock.jump_to(run.wake_at)
        resumed = await engine.resume(run)
        assert resumed is not None
        drive = resumed
