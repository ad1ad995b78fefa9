"""The use cases for tests of pipelines. Their machinery loads when one is first used."""

import asyncio
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from stepwell.app.lookup import find_run
from stepwell.app.runtime import Runtime
from stepwell.app.templates import Checker, TemplateText
from stepwell.core.errors import NotFoundError, StepwellError, shortened, suggestion
from stepwell.domain.pipeline_tests import CaseResult, PipelineTestReport, PipelineTestText

if TYPE_CHECKING:
    from stepwell.app.testbed.recording import Recorder

_SUFFIXES = (".test.yaml", ".test.yml")


class PipelineTests:
    """`workspace.tests`: runs templates against stubs, and changes nothing in the workspace's database."""

    def __init__(self, runtime: Runtime, checker: Checker) -> None:
        self._runtime = runtime
        self._checker = checker

    async def run(
        self,
        *tests: str | Path | PipelineTestText,
        template: TemplateText | None = None,
        allow_real: bool = True,
        on_case: Callable[[CaseResult], None] | None = None,
    ) -> PipelineTestReport:
        """Runs files, folders, texts, or a built-in template's tests by its id. By default, all in the workspace.

        `template` takes the place of the one that they name. Raises `InvalidFileError` before any case runs.
        """
        from stepwell.app.testbed.suite import Suite

        suite = Suite(self._runtime, self._checker)
        named = tests or (_nearby(self._runtime.files.workspace),)
        for source in await asyncio.to_thread(lambda: dict.fromkeys(s for each in named for s in self._sources(each))):
            await suite.add(source, template, allow_real=allow_real)
        return await suite.run(on_case)

    def example(self, template_id: str) -> str:
        """The text of a built-in template's test file."""
        known = self._runtime.shipped.tests
        if template_id not in known:
            fix = suggestion(template_id, known, f"They are: {', '.join(known)}.")
            raise NotFoundError(f'there is no built-in template "{shortened(template_id)}". {fix}')
        return known[template_id]

    async def record(self, run: str) -> str:
        """The text of a test that repeats a run which has ended. It names no path."""
        from stepwell.app.testbed.saving import as_yaml

        return await as_yaml(await self._recorder(run), self._runtime, None, None)

    async def record_to(self, run: str, file: str | Path | None = None, *, replace: bool = False) -> Path:
        """Writes such a test, by default beside the template's file or else in the workspace, and gives its path."""
        from stepwell.app.testbed.saving import as_yaml, file_of, write

        runtime, recorder = self._runtime, await self._recorder(run)
        target = None if file is None else Path(file)
        if target is not None and not target.name.endswith(_SUFFIXES):
            raise StepwellError(f"{target}: a test's name ends in .test.yaml. Name such a file.")
        runtime.bodies()
        template = await asyncio.to_thread(file_of, recorder.graph, runtime, self._checker, target)
        if target is None:
            name = template.stem if template else re.sub(r"[^\w-]", "_", recorder.graph.definition.id)
            target = _nearby((template.parent if template else runtime.files.workspace) / f"{name}.test.yaml")
        await asyncio.to_thread(write, target, await as_yaml(recorder, runtime, target, template), replace=replace)
        return target

    async def _recorder(self, run: str) -> "Recorder":
        from stepwell.app.testbed.recording import Recorder

        found = await find_run(self._runtime, run)
        if found.parent_id is not None:
            raise StepwellError(f"run {found.id} is a child run. Record the whole: {found.root_id}")
        recorder = Recorder(self._runtime)
        await recorder.read(found.id)
        return recorder

    def _sources(self, named: str | Path | PipelineTestText) -> Iterator[Path | PipelineTestText]:
        from stepwell.app.testbed.suite import files_under

        if isinstance(named, PipelineTestText):
            yield named
        elif os.path.isdir(named):  # noqa: PTH112 (raises for no name)
            found = list(files_under(Path(named), lambda name: name.endswith(_SUFFIXES)))
            if not found:
                fix = "Write one, or record one from a run with: stepwell test --record last"
                raise NotFoundError(f"there is no NAME.test.yaml in {Path(named).absolute()}. {fix}")
            yield from found
        elif named in self._runtime.shipped.tests and not os.path.lexists(named):
            yield PipelineTestText(self.example(str(named)), f"{named}.test.yaml")
        else:
            path = Path(named)
            is_template = path.suffix in (".yaml", ".yml", ".json") and not path.name.endswith(_SUFFIXES)
            yield path.with_suffix(_SUFFIXES[0]) if is_template else path


def _nearby(path: Path) -> Path:
    """From the current folder, if it lies within that."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
