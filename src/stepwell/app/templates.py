"""The use cases for templates."""

import asyncio
import os
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from stepwell.app.runtime import Runtime
from stepwell.core.definition import PipelineDefinition
from stepwell.core.errors import InvalidFileError, NotFoundError, Problem, StepwellError, shortened, suggestion
from stepwell.core.values import Json
from stepwell.domain.templates import Seeded, TemplateSummary
from stepwell.formats.document import read_text
from stepwell.formats.templates import CheckedTemplate, template_from_definition, template_from_text


@dataclass(frozen=True)
class StoredId:
    """Names a stored template, however much it looks like a path."""

    id: str

    def __str__(self) -> str:
        return self.id


@dataclass(frozen=True)
class TemplateText:
    """A template's text. `file` is never opened: it gives the format, the default id, and the place in messages."""

    text: str
    file: str


TemplateSource: TypeAlias = str | Path | PipelineDefinition | StoredId | TemplateText

_SUFFIXES = (".yaml", ".yml", ".json")
_REMEMBERED = 64
_LARGE_TEXT = 64 * 1024


def names_a_stored_template(source: TemplateSource) -> bool:
    """Text is a file's path if there is such a file or it looks like one, and otherwise a template's id."""
    if isinstance(source, StoredId):
        return True
    if not isinstance(source, str) or source.lower().endswith(_SUFFIXES):
        return False
    return "/" not in source and not os.path.isfile(source)  # noqa: PTH113 (raises for no name)


class Checker:
    """Checks templates against the workspace's bodies."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._checked: dict[tuple[str, int], CheckedTemplate] = {}
        self._one_large_text = asyncio.Lock()

    async def check_aside(self, source: TemplateSource) -> CheckedTemplate:
        """As `check`, but a text, which may come from a request, does not hold up the event loop."""
        if not isinstance(source, TemplateText):
            return self.check(source)
        self._runtime.bodies()
        # Reads of the database share these threads.
        async with self._one_large_text if len(source.text) > _LARGE_TEXT else nullcontext():
            return await asyncio.to_thread(self.check, source)

    def check(self, source: TemplateSource) -> CheckedTemplate:
        catalog = self._runtime.bodies().catalog
        if isinstance(source, StoredId):
            raise StepwellError(f'template "{source}" is already stored. Give its text or its file.')
        if isinstance(source, TemplateText):
            return template_from_text(source.text, source.file, catalog)
        if not isinstance(source, PipelineDefinition):
            return template_from_text(read_text(Path(source), str(source)), str(source), catalog)
        # A program often starts one definition many times.
        try:
            key = (source.model_dump_json(exclude_unset=True), len(catalog))
        except ValueError as error:
            raise InvalidFileError([Problem(f'template "{source.id}" must hold only JSON values: {error}')]) from None
        if key not in self._checked:
            if len(self._checked) >= _REMEMBERED:
                self._checked.clear()
            self._checked[key] = template_from_definition(source, catalog)
        return self._checked[key]


class Templates:
    """`workspace.templates`: checks template files, and keeps the stored ones."""

    def __init__(self, runtime: Runtime, checker: Checker) -> None:
        self._runtime = runtime
        self._checker = checker

    def load(self, file: str | Path) -> PipelineDefinition:
        """Reads a YAML or JSON file, or a Control Center export. Raises `InvalidFileError` on any error."""
        return self._checker.check(file).graph.definition

    def validate(self, template: TemplateSource) -> list[Problem]:
        """Every error and warning in a file or a definition."""
        try:
            return list(self._checker.check(template).warnings)
        except InvalidFileError as error:
            return list(error.problems)

    def json_schema(self) -> dict[str, Json]:
        """The JSON Schema of a template file, with the keys of this workspace's bodies."""
        from stepwell.formats.json_schema import template_schema

        return template_schema(self._runtime.bodies().catalog)

    async def mermaid(self, template: TemplateSource) -> str:
        """A Mermaid flowchart of a file, a definition or a stored template."""
        from stepwell.formats.mermaid import to_mermaid

        if names_a_stored_template(template):
            return to_mermaid((await self._runtime.stored_template(str(template))).graph)
        return to_mermaid((await self._checker.check_aside(template)).graph)

    async def apply(
        self, *templates: TemplateSource, on_warning: Callable[[Problem], None] | None = None
    ) -> list[TemplateSummary]:
        """Stores all of them, or none. Each change makes a new version."""
        checked: list[CheckedTemplate] = []
        problems: list[Problem] = []
        for template in templates:
            try:
                checked.append(await self._checker.check_aside(template))
            except InvalidFileError as error:
                problems += error.problems
        if problems:
            raise InvalidFileError(problems)
        for template_id, count in Counter(each.graph.definition.id for each in checked).items():
            if count > 1:
                raise StepwellError(f'{count} of these templates have the id "{template_id}". Give each its own id.')
        sources = [(each.graph, each.source) for each in checked]
        stored = await (await self._runtime.seeded_stores()).templates.save(sources, self._runtime.clock.now())
        if on_warning is not None:
            for warning in (warning for each in checked for warning in each.warnings):
                on_warning(warning)
        return stored

    async def save(self, template_id: str, text: str, *, base_version: int, is_json: bool = False) -> TemplateSummary:
        """Stores an edit of `base_version`, or with 0 a new template. Raises `ConflictError` if another came first."""
        source = TemplateText(text, f"{template_id}.{'json' if is_json else 'yaml'}")
        graph = (await self._checker.check_aside(source)).graph
        if graph.definition.id != template_id:
            found, wanted = shortened(graph.definition.id), shortened(template_id)
            fix = "Give the text that id, or save it under its own."
            raise StepwellError(f'the text has the id "{found}", so it cannot be saved as "{wanted}". {fix}')
        stores = await self._runtime.seeded_stores()
        return await stores.templates.save_over(base_version, graph, text, self._runtime.clock.now())

    async def all(self) -> list[TemplateSummary]:
        """The stored templates, by id."""
        return await self._runtime.stored_templates()

    async def set_enabled(self, template_id: str, enabled: bool) -> TemplateSummary:
        """A disabled template starts no run. Runs that have started go on."""
        stored = await self._runtime.stored_template(template_id)
        await (await self._runtime.seeded_stores()).templates.switch(stored.summary.id, enabled=enabled)
        return replace(stored.summary, is_enabled=enabled)

    async def reseed(self, *, restore: Collection[str] = ()) -> list[Seeded]:
        """Brings the built-in templates up to date. One that was edited is kept, unless `restore` names it."""
        runtime, known = self._runtime, self._runtime.shipped.sources
        for name in restore:
            if name not in known:
                fix = suggestion(name, known, f"They are: {', '.join(known)}.")
                raise NotFoundError(f'there is no built-in template "{shortened(name)}". {fix}')
        return await runtime.stores.templates.seed(runtime.shipped.seeds(), runtime.clock.now(), restore=restore)

    async def export(self, template_id: str) -> str:
        """The text that the current version was applied from, or YAML if it was built in Python."""
        stored = await self._runtime.stored_template(template_id)
        if stored.source is not None:
            return stored.source
        from stepwell.formats.writing import to_yaml

        return to_yaml(stored.graph.definition)
