"""Drives runs in the foreground: progress, signals, questions, and the exit status."""

import asyncio
import os
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

from stepwell import PipelineRun, Progress, RunHandle, Status, StepwellError
from stepwell.adapters.system import on_stop_signal
from stepwell.cli import asking, reports
from stepwell.cli.command import COMPLETED, FAILED, STOPPING, SUSPENDED, Invocation
from stepwell.cli.output import one_line, tell
from stepwell.cli.progress import PlainProgress
from stepwell.core.errors import ConflictError, StoreError
from stepwell.engine.patience import become_patient


class RunNotStoredError(StepwellError):
    """The store failed under a run that had started, so this is no refusal."""


class Foreground:
    def __init__(self, invocation: Invocation, *, several: bool = False) -> None:
        self._invocation = invocation
        self._workspace = invocation.workspace
        self._display = _display(several)
        self._received: list[signal.Signals] = []
        self._stopping = asyncio.Event()
        self._elsewhere: set[str] = set()
        self._queued: set[str] = set()

    async def drive(self, begin: Callable[[], Awaitable[list[RunHandle]]]) -> list[PipelineRun]:
        with self._display, self._workspace.runs.watching(self._show):
            on_stop_signal(self._stop)
            handles = await begin()
            become_patient()  # What is left to read is for the report of runs that have begun.
            try:
                driven = [await handle.wait() for handle in handles]
            except StoreError as error:
                raise RunNotStoredError(str(error)) from error
            await asyncio.sleep(0)  # Lets the last progress through.
        return driven

    async def drive_one(self, begin: Callable[[], Awaitable[RunHandle]]) -> int:
        async def begin_all() -> list[RunHandle]:
            return [await begin()]

        (run,) = await self.drive(begin_all)
        return await self.report(await self.with_answers(run))

    async def go_on(self, run_id: str) -> int:
        """Drives a run that has just been given what it waited for, unless another process does."""
        try:
            run = await self._resumed(run_id)
        except StoreError as error:
            raise RunNotStoredError(
                f"{error}\nWhat you gave is stored, and run {run_id} will go on from it."
            ) from error
        return await self.report(await self.with_answers(run))

    async def with_answers(self, run: PipelineRun) -> PipelineRun:
        """On a terminal, asks at each gate that the run stops at, and drives it on."""
        passed_over: set[str] = set()
        while run.status is Status.SUSPENDED and run.id not in self._elsewhere:
            if self._stopping.is_set() or not asking.can_ask():
                break
            gate = next((g for g in await self._workspace.gates.waiting(run.id) if g.step not in passed_over), None)
            if gate is None:
                break
            if await asking.ask(self._workspace, gate, self._stopping):
                run = await self._resumed(run.id)
            else:
                passed_over.add(gate.step)
        return run

    async def report(self, run: PipelineRun) -> int:
        self._invocation.answer(run.to_json, lambda: reports.outputs(run))
        await self.tell_of(run)
        return self.exit_status([run])

    async def tell_of(self, run: PipelineRun) -> None:
        if is_on_workers(self._invocation) and self._received and run.status in (Status.PENDING, Status.RUNNING):
            tell(f"Run {run.id} goes on. Watch it with: stepwell resume {run.id}, or end it: stepwell cancel {run.id}")
            return
        if run.id in self._elsewhere:
            tell(f"Another process drives run {run.id} on. Follow it with: stepwell logs {run.id} -f")
            return
        gates = await self._workspace.gates.waiting(run.id) if run.status is Status.SUSPENDED else []
        tell(reports.verdict(run, has_gates=bool(gates)))
        if run.status is Status.PENDING and "stepwell resume" not in (run.reason or ""):
            tell(f"  It goes on under a server, or with: stepwell resume {run.id}")
        if gates:
            tell(f"\n{asking.described(gates)}")

    def exit_status(self, runs: list[PipelineRun]) -> int:
        statuses = {run.status for run in runs if run.id not in self._elsewhere}
        if self._received and not all(status.has_ended for status in statuses):
            return 128 + self._received[0]
        if statuses & {Status.FAILED, Status.CANCELLED}:
            return FAILED
        return COMPLETED if statuses <= {Status.COMPLETED} else SUSPENDED

    async def _resumed(self, run_id: str) -> PipelineRun:
        async def begin() -> list[RunHandle]:
            return [await self._workspace.runs.resume(run_id)]

        with suppress(ConflictError):
            return (await self.drive(begin))[0]
        run = await self._workspace.runs.get(run_id)
        if not run.status.has_ended:
            self._elsewhere.add(run.id)
        return run

    def _show(self, progress: Progress) -> None:
        self._display.update(progress)
        run = progress.run
        if run.status is Status.PENDING and run.reason and run.id not in self._queued:
            self._queued.add(run.id)
            self._display.print(Status.SUSPENDED, f"  {run.status.value:<9}  {one_line(run.reason, 200)}")

    def _stop(self, number: signal.Signals) -> None:
        if not self._received and not is_on_workers(self._invocation):
            tell(STOPPING)
        self._workspace.runs.pause(force=bool(self._received))
        self._received.append(number)
        self._stopping.set()


def is_on_workers(invocation: Invocation) -> bool:
    with suppress(StepwellError):  # Not every command needs a sound stepwell.yaml.
        return invocation.workspace._runtime.config.temporal is not None
    return False


def _display(several: bool) -> PlainProgress:
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        return PlainProgress(name_every_run=several)
    from stepwell.cli.live_progress import LiveProgress

    return LiveProgress(name_every_run=several)
