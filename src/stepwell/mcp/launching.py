"""What a client may start, and the care of the runs that it has started."""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass

from stepwell.app.templates import StoredId, TemplateText
from stepwell.app.workspace import Workspace
from stepwell.core.definition import PipelineDefinition
from stepwell.core.errors import StepwellError, shortened, suggestion
from stepwell.core.values import Json

_POLL_MS = 1000

_log = logging.getLogger("stepwell")


@dataclass(frozen=True)
class Rights:
    """What the person who set the server up has allowed."""

    may_start: bool = True
    may_start_any: bool = False
    budget_usd: float | None = None


class Launcher:
    def __init__(self, workspace: Workspace, rights: Rights) -> None:
        self.rights = rights
        self._workspace = workspace
        self._runtime = workspace._runtime
        self._starting: set[asyncio.Task[str]] = set()
        self._unfinished: set[str] = set()

    async def start(self, source: StoredId | TemplateText, inputs: Mapping[str, Json], budget: float | None) -> str:
        if isinstance(source, StoredId):
            definition = (await self._runtime.startable(source.id)).graph.definition
            _refuse_undeclared(definition, inputs)
        else:
            definition = (await self._workspace._checker.check_aside(source)).graph.definition
        # A call that is cancelled must not leave a run half started.
        task = asyncio.create_task(self._start(source, inputs, self._budget(definition, budget)))
        self._starting.add(task)
        task.add_done_callback(self._starting.discard)
        return await asyncio.shield(task)

    async def keep_runs_going(self) -> None:
        """Until it is cancelled."""
        try:
            while True:
                await self._runtime.clock.sleep(_POLL_MS)
                for run_id in list(self._unfinished):
                    try:
                        await self.continue_if_due(run_id)
                    except StepwellError as error:
                        _log.error("run %s cannot be continued, and will be tried again: %s", run_id, error)
        finally:
            await asyncio.gather(*self._starting, return_exceptions=True)

    async def continue_if_due(self, run_id: str) -> None:
        """Takes up a suspended run of this client whose time has come, or that a person has answered."""
        runtime = self._runtime
        if run_id not in self._unfinished or runtime.drive_of(run_id) or runtime.is_paused:
            return
        run = await runtime.stores.runs.find(run_id)
        if run is None or run.status.has_ended:
            self._unfinished.discard(run_id)
            return
        is_due = run.wake_at is not None and run.wake_at <= runtime.clock.now()
        if is_due or await runtime.stores.runs.signals(run_id, run.signals_read):
            await runtime.engine.resume(run)

    async def _start(self, source: StoredId | TemplateText, inputs: Mapping[str, Json], budget: float | None) -> str:
        handle = await self._workspace.runs.start(source, inputs, budget_usd=budget)
        self._unfinished.add(handle.id)
        return handle.id

    def _budget(self, definition: PipelineDefinition, asked: float | None) -> float | None:
        """A run's own budget takes the place of its template's, so it must never be the higher one."""
        most = min((each for each in (definition.budget_usd, self.rights.budget_usd) if each is not None), default=None)
        if asked is None:
            return None if most == definition.budget_usd else most
        if most is not None and asked > most:
            raise StepwellError(f"this run may spend ${most:g}, and only a person can raise that. Give a lower budget.")
        return asked


def _refuse_undeclared(definition: PipelineDefinition, inputs: Mapping[str, Json]) -> None:
    """A placeholder falls back on the inputs, so an undeclared one could stand in for the answer of a skipped gate."""
    declared = [each.key for each in definition.inputs]
    for key in inputs:
        if key not in declared:
            fix = suggestion(key, declared, "Leave it out, or ask a person to add it to the template's inputs.")
            raise StepwellError(f'template "{definition.id}" declares no input "{shortened(key)}". {fix}')
