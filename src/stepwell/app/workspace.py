"""The way in, for programs and for the command line."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from stepwell.app.code import Code
from stepwell.app.config import find_workspace
from stepwell.app.firing import Firer
from stepwell.app.gates import Gates
from stepwell.app.meetings import Meetings
from stepwell.app.plans import Plans
from stepwell.app.repos import Repos
from stepwell.app.reviews import Reviews
from stepwell.app.runs import Runs
from stepwell.app.runtime import Runtime
from stepwell.app.skills import Skills
from stepwell.app.spaces import Spaces
from stepwell.app.spend import Spend
from stepwell.app.templates import Checker, Templates, TemplateSource
from stepwell.app.testing import PipelineTests
from stepwell.app.tickets import Tickets
from stepwell.app.triggers import Events, Triggers
from stepwell.app.upkeep import Upkeep
from stepwell.app.views import PipelineRun
from stepwell.app.wiring import wire
from stepwell.core.errors import StepwellError
from stepwell.core.values import Json
from stepwell.engine.registry import BodyFunction, PipelineBodyRegistry


class Workspace:
    """A folder with its templates and runs. Use it in `async with`; any number of processes may share it.

    With no folder given, it is `STEPWELL_WORKSPACE`, else the nearest folder upward that holds `stepwell.yaml` or
    `.stepwell/`, else the current one. `environment` is what steps inherit, by default this process's.
    """

    def __init__(self, folder: str | Path | None = None, *, environment: Mapping[str, str] | None = None) -> None:
        environment = os.environ if environment is None else environment
        self.folder = find_workspace(folder, environment)
        self._runtime = Runtime(self.folder, environment, wire)
        self._checker = checker = Checker(self._runtime)
        self.templates = Templates(self._runtime, checker)
        self._firer = Firer(self._runtime)
        self.runs = Runs(self._runtime, checker, self._firer)
        self.triggers = Triggers(self._runtime, self._firer)
        self.events = Events(self._runtime)
        self.gates = Gates(self._runtime)
        self.spend = Spend(self._runtime)
        self.spaces = Spaces(self._runtime)
        self.repos = Repos(self._runtime)
        self.tickets = Tickets(self._runtime)
        self.code = Code(self._runtime)
        self.skills = Skills(self._runtime)
        self.meetings = Meetings(self._runtime)
        self.reviews = Reviews(self._runtime)
        self.plans = Plans(self._runtime, checker, self.runs)
        self.tests = PipelineTests(self._runtime, checker)
        self.upkeep = Upkeep(self._runtime)

    @property
    def bodies(self) -> PipelineBodyRegistry:
        """The built-in bodies and those of the plugins. Add more with `register`."""
        return self._runtime.bodies()

    async def run(
        self,
        template: TemplateSource,
        inputs: Mapping[str, Json] | None = None,
        *,
        event_type: str = "manual",
        budget_usd: float | None = None,
    ) -> PipelineRun:
        """Starts a run and waits for it. A failed run is returned, not raised."""
        return await (await self.runs.start(template, inputs, event_type=event_type, budget_usd=budget_usd)).wait()

    async def close(self) -> None:
        """Runs that are still going are left resumable."""
        await self._runtime.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def run(
    template: TemplateSource,
    inputs: Mapping[str, Json] | None = None,
    *,
    workspace: str | Path | None = None,
    bodies: Iterable[BodyFunction] = (),
) -> PipelineRun:
    """Runs a file, a definition or a stored template, and blocks until it ends or is suspended.

    `bodies` are functions that `@stepwell.body` has marked, beyond those of the workspace's plugins.
    """

    async def drive() -> PipelineRun:
        async with Workspace(workspace) as opened:
            for function in bodies:
                opened.bodies.register(function)
            return await opened.run(template, inputs)

    if _is_in_event_loop():
        raise StepwellError("stepwell.run would block this event loop. Use: await workspace.run(…), in a Workspace.")
    return asyncio.run(drive())


def _is_in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
