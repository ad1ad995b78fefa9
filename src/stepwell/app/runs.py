"""The use cases for runs."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from functools import partial

from stepwell.app.budgeting import checked_micros
from stepwell.app.firing import Firer
from stepwell.app.fork_planning import ForkPlanner, ForkRequest
from stepwell.app.forking import store_fork
from stepwell.app.groups import Groups
from stepwell.app.logs import LogPiece, read_logs
from stepwell.app.lookup import find_run, is_orphan, read_history, read_outline
from stepwell.app.runtime import Runtime
from stepwell.app.starting import Starter
from stepwell.app.templates import Checker, TemplateSource
from stepwell.app.temporal_membership import refuse_if_on_temporal
from stepwell.app.viewing import run_of, summary_of
from stepwell.app.views import PipelineRun, Progress, RunSummary
from stepwell.app.watching import Watcher
from stepwell.core.errors import ConflictError, StepwellError, StoreError
from stepwell.core.records import OWN_EVENTS, RunRecord, Signal, is_on_temporal
from stepwell.core.statuses import OPEN, Status
from stepwell.core.values import Json, storable, well_formed
from stepwell.domain.forks import ForkPreview
from stepwell.domain.history import RunHistory
from stepwell.domain.periods import Period
from stepwell.engine.base import Underway

_POLL_MS = 50
_MOST_CLAIMS = 200
_MANY_RECORDS = 1000


class RunHandle:
    """A run that this process has started or taken over."""

    def __init__(self, drive: Underway | str, runtime: Runtime, forked_from: str | None = None) -> None:
        """With only its id, it is a fork that another process took up first."""
        self.id = drive if isinstance(drive, str) else drive.run_id
        self._drive = None if isinstance(drive, str) else drive
        self._runtime = runtime
        self._forked_from = forked_from

    async def wait(self) -> PipelineRun:
        """Returns when the run has ended, or waits for something that this process cannot supply."""
        if self._drive is None:
            return await self._follow()
        try:
            machine = await self._drive.wait()
        except StoreError as error:
            raise StoreError(
                f"{error}\nRun {self.id} stands as last stored. Continue it with: stepwell resume {self.id}"
            ) from error
        if machine is None:
            return run_of(await read_history(self._runtime, self.id), self._runtime, forked_from=self._forked_from)
        return self._view(RunHistory(machine.run, machine.graph, machine.ledger.records))

    async def _follow(self) -> PipelineRun:
        runtime = self._runtime
        while runtime.is_driven(await find_run(runtime, self.id)) and not runtime.is_paused:
            await runtime.clock.sleep(_POLL_MS)
        return self._view(await read_history(runtime, self.id))

    def _view(self, history: RunHistory) -> PipelineRun:
        is_left = history.run.status is Status.RUNNING
        return run_of(history, self._runtime, is_orphan=is_left, forked_from=self._forked_from)


class Runs:
    """`workspace.runs`. Wherever a run is named, a unique start of its id or `last` will do."""

    def __init__(self, runtime: Runtime, checker: Checker, firer: Firer) -> None:
        self._runtime = runtime
        self._checker = checker
        self._groups = Groups(runtime)
        self._starter = Starter(runtime, checker, firer)
        self._forks = ForkPlanner(runtime, checker)

    async def start(
        self,
        template: TemplateSource,
        inputs: Mapping[str, Json] | None = None,
        *,
        event_type: str = "manual",
        budget_usd: float | None = None,
    ) -> RunHandle:
        """Starts a file, a definition or a stored template, and returns once the run is on disk.

        `budget_usd` takes the place of the template's.
        """
        return RunHandle(await self._starter.start(template, inputs or {}, event_type, budget_usd), self._runtime)

    async def resume(self, run: str) -> RunHandle:
        """Takes over an unfinished run whose process is gone. For one that this process drives, gives its handle."""
        found = await self._root(run, "resume")
        if drive := self._runtime.drive_of(found.id):
            return await self._handle(drive)
        if found.status.has_ended:
            retry = "" if found.status is Status.COMPLETED else f" Reopen it with: stepwell retry {found.id}"
            raise ConflictError(f"run {found.id} has ended as {found.status}, so there is nothing to resume.{retry}")
        handle = await self._take_over(found)
        if handle is None:
            raise ConflictError(f"another process drives run {found.id}. Follow it with: stepwell logs {found.id} -f")
        return handle

    async def resume_all(self) -> list[RunHandle]:
        """Takes over every unfinished run that no process drives, newest first."""
        if not self._runtime.has_database:
            return []
        unfinished = await self._runtime.stores.history.newest(limit=None, statuses=OPEN)
        return [handle for run in unfinished if (handle := await self._take_over(run))]

    async def retry(self, run: str) -> RunHandle:
        """Reopens a failed or cancelled run. What completed, was skipped, or failed under `continueOnFail` stands.

        A run that is failing or being cancelled is first waited for.
        """
        found = await self._root(run, "retry")
        self._runtime.bodies()
        if found.outcome is not None:
            found = await self._see_ended(found)
        for _ in range(_MOST_CLAIMS):
            if found.status not in (Status.FAILED, Status.CANCELLED):
                raise self._not_retried(found)
            if drive := await self._runtime.engine.retry(found):
                return await self._handle(drive)
            # Its process has yet to let go of it, or another retry came first.
            await self._runtime.clock.sleep(_POLL_MS)
            found = await find_run(self._runtime, found.id)
        raise ConflictError(f"another process still holds run {found.id}. Try again once that has ended.")

    async def fork(
        self,
        run: str,
        from_step: str | None = None,
        *,
        values: Mapping[str, Json] | None = None,
        template: TemplateSource | None = None,
        failed: bool = False,
        yes: bool = False,
        budget_usd: float | None = None,
    ) -> RunHandle:
        """Starts a new run that takes over, at no cost, every finished step which nothing asked for here can change.

        `values` replace inputs and state keys, and `failed` picks the steps and items that failed. Repeating a step
        that is not idempotent needs `yes`. Spaces and the run folder are copied. No file is rewound.
        """
        budget = None if budget_usd is None else checked_micros(budget_usd)
        request = ForkRequest(from_step, values or {}, template, failed, budget)
        plan = await self._forks.plan(await self._root(run, "fork"), request)
        if not yes:
            plan.refuse_repeated_effects()
        await self._runtime.engine.reach()
        if (host := plan.belongings.host) is None:
            fork = await store_fork(self._runtime, plan)
        else:
            from stepwell.app.cluster.forks import fork_there

            fork = await fork_there(self._runtime, host, plan, request, yes=yes)
        return RunHandle(await self._runtime.engine.resume(fork) or fork.id, self._runtime, plan.choice.past.run.id)

    async def preview_fork(
        self,
        run: str,
        from_step: str | None = None,
        *,
        values: Mapping[str, Json] | None = None,
        template: TemplateSource | None = None,
        failed: bool = False,
    ) -> ForkPreview:
        """What `fork` would take over, and what it would run again and why. Stores nothing."""
        request = ForkRequest(from_step, values or {}, template, failed)
        return await asyncio.to_thread((await self._forks.plan(await self._root(run, "fork"), request)).preview)

    async def cancel(self, run: str, *, force: bool = False, wait: bool = True) -> PipelineRun:
        """Cancels a run, whichever process drives it. Without `force`, a non-idempotent step may finish."""
        found = await find_run(self._runtime, run)
        signal = Signal(found.id, "force" if force else "cancel", self._runtime.clock.now())
        if await self._runtime.send(found.root_id, signal):
            if wait:
                await self._see_ended(found)
        elif (status := (await find_run(self._runtime, found.id)).status) is not Status.CANCELLED:
            raise ConflictError(f"run {found.id} has already ended as {status}, so there is nothing to cancel.")
        return await self.get(found.id)

    async def wake(self, run: str, event: str, payload: Json = None) -> bool:
        """Delivers an event or a task's end to a run, before or after a step suspends on it.

        The first delivery of each stands. Gives false for a later one, and for a run that has ended.
        A run that no process drives goes on at its next `resume`.
        """
        if event.startswith(OWN_EVENTS):
            raise StepwellError(f'events that start with "{OWN_EVENTS}" are not sent by hand. Name yours otherwise.')
        found = await find_run(self._runtime, run)
        try:
            stored = self._runtime.mask.value(storable(payload))[0]
        except ValueError as error:
            raise StepwellError(f'the payload for "{event}" {error}.') from None
        signal = Signal(found.id, "wake", self._runtime.clock.now(), well_formed(event), stored)
        return await self._runtime.send(found.root_id, signal)

    async def get(self, run: str, *, detail: bool = False) -> PipelineRun:
        """With `detail`, each step also has its input, output, attempts and items."""
        history = await read_history(self._runtime, (await find_run(self._runtime, run)).id, with_attempts=detail)
        group = await self._groups.around(history.run) if detail else None
        is_left = await is_orphan(self._runtime, history.run)
        source = await self._runtime.stores.forks.source_of(history.run.id)
        view = partial(run_of, history, self._runtime, is_orphan=is_left, group=group, forked_from=source)
        return await asyncio.to_thread(view) if len(history.records) > _MANY_RECORDS else view()

    async def newest(
        self,
        *,
        limit: int = 50,
        statuses: Collection[Status] = (),
        template_id: str | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> list[RunSummary]:
        """Newest first. Child runs are reached through the step that called them.

        `since` and `until` bound when a run started, and both count. Each is a UTC day or a `datetime`.
        """
        started = Period.between(since, until)
        if not self._runtime.has_database:
            return []
        wanted = [Status(status) for status in statuses]
        template_id = template_id and well_formed(template_id)
        found = await self._runtime.stores.history.newest(
            limit=limit, statuses=wanted, template_id=template_id, started=started
        )
        return [summary_of(run, is_orphan=await is_orphan(self._runtime, run)) for run in found]

    async def logs(self, run: str, step: str | None = None, *, follow: bool = False) -> AsyncIterator[LogPiece]:
        """The logs of a run, or of one step path. With `follow`, goes on for as long as that does."""
        async for piece in read_logs(self._runtime, await find_run(self._runtime, run), step, follow=follow):
            yield piece

    @contextmanager
    def watching(self, callback: Callable[[Progress], object]) -> Iterator[None]:
        """Calls back after each commit of a run that this process drives."""
        listener = Watcher(self._runtime, callback)
        self._runtime.listeners.append(listener)
        try:
            yield
        finally:
            self._runtime.listeners.remove(listener)

    def pause(self, *, force: bool = False) -> None:
        """For shutting down: stops this process's bodies, starts no more, and leaves its runs resumable.

        Without `force`, non-idempotent ones may finish.
        """
        self._runtime.pause(force=force)

    async def _root(self, run: str, verb: str) -> RunRecord:
        found = await find_run(self._runtime, run)
        if found.parent_id is not None:
            raise ConflictError(f"run {found.id} is a child run. Use its root: stepwell {verb} {found.root_id}")
        return found

    def _not_retried(self, run: RunRecord) -> ConflictError:
        if run.status.has_ended:
            fix = "Start a new one with: stepwell run"
        elif self._runtime.is_driven(run):
            fix = f"A process is driving it. Wait for that, or first: stepwell cancel {run.id}"
        else:
            fix = f"Continue it with: stepwell resume {run.id}"
        return ConflictError(f"run {run.id} is {run.status}, and only a failed or cancelled run is retried. {fix}")

    async def _take_over(self, run: RunRecord) -> RunHandle | None:
        self._runtime.bodies()
        drive = await self._runtime.engine.resume(run)
        return None if drive is None else await self._handle(drive)

    async def _handle(self, drive: Underway) -> RunHandle:
        return RunHandle(drive, self._runtime, await self._runtime.stores.forks.source_of(drive.run_id))

    async def _see_ended(self, run: RunRecord) -> RunRecord:
        """Waits until a stopping run ends, or its `finally` waits. If its process is gone, this one does the work."""
        runtime, was_taken_up = self._runtime, False
        while not (run := await find_run(runtime, run.id)).status.has_ended and not runtime.is_paused:
            root = run if run.parent_id is None else await find_run(runtime, run.root_id)
            if is_on_temporal(root.owner) and runtime.link is None:
                refuse_if_on_temporal(runtime.stores)
            if not runtime.is_driven(root) and not root.status.has_ended:
                if was_taken_up and run.status is Status.SUSPENDED:
                    break
                # Above a child run, and in a `finally`, the work goes on, which needs the plugins.
                is_plain = root is run and (await read_outline(runtime, run.id)).graph.closing is None
                await (runtime.engine.resume(root) if is_plain else self._take_over(root))
                was_taken_up = True
            await runtime.clock.sleep(_POLL_MS)
        return run
