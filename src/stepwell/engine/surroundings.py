"""What one step can see: its placeholders, its working folder, its routes."""

import re
from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from stepwell.core import limits
from stepwell.core.declaration import Catalog
from stepwell.core.definition import StepDefinition
from stepwell.core.errors import OutageError, StepError
from stepwell.core.graph import Graph
from stepwell.core.placeholders import TemplateRenderer, reference
from stepwell.core.records import RunRecord, StepKey, StepRecord, idempotency_key, step_path
from stepwell.core.results import ChildCall
from stepwell.core.state import EndedSteps, StateLog, facts_of
from stepwell.core.values import NOTHING, Json, describe
from stepwell.engine.ports import HomeOf, RunFiles

_LINE = re.compile(r"^[^\S\n]*+\S[^\n]*", re.MULTILINE)


@dataclass(frozen=True)
class Group:
    """The step whose own steps a child run holds."""

    surroundings: "Surroundings"
    config: dict[str, Json]
    """Its body's keys, unrendered."""

    def shared(self) -> dict[str, Json]:
        """What it, and the groups around it, pass down to the bodies that take such keys."""
        around = self.surroundings
        return overlaid(around.shared(), around.renderer.render_value(self.config))


def overlaid(below: Mapping[str, Json], above: Mapping[str, Json]) -> dict[str, Json]:
    """Two maps under one key are merged."""
    both = (key for key in above if isinstance(above[key], dict) and isinstance(below.get(key), dict))
    return {**below, **above, **{key: below[key] | above[key] for key in both}}


class RunScene:
    """Makes the surroundings of each step of one run."""

    def __init__(
        self,
        graph: Graph,
        run: RunRecord,
        records: Mapping[StepKey, StepRecord],
        state: StateLog,
        files: RunFiles,
        home_of: HomeOf | None = None,
        group: Group | None = None,
        called_from: "tuple[RunScene, StepKey] | None" = None,
    ) -> None:
        self.graph = graph
        self.run = run
        self.files = files
        self.home_of = home_of
        self.group = group
        self.records = records
        self.called_from = called_from
        self._state = state
        self._run_scope = _RunScope(run.id, files)
        self._items: dict[str, list[Json]] = {}

    def around(self, step: StepDefinition, index: int | None = None) -> "Surroundings":
        state, ended = self._state.seen_by(step.id), EndedSteps(self.graph, self.records, step.id)
        variables = {} if index is None else self._variables(step, index)
        renderer = TemplateRenderer(state, self.run.payload, self._run_scope, ended, variables)
        if self.group is not None:
            outer = self.group.surroundings.renderer
            seen = _layered(state, outer.variables, outer.state)
            renderer = TemplateRenderer(seen, outer.trigger, outer.run, _layered(ended, outer.steps), variables)
        elif step is self.graph.closing:
            ending = {"status": self.run.outcome and self.run.outcome.value, "error": self.run.error or ""}
            renderer = replace(renderer, run=_layered(ending, self._run_scope))
        return Surroundings(self, step, index, renderer)

    def after_last_round(self, step: StepDefinition) -> "Surroundings":
        """What `until` sees: as the round did, and also how that round ended."""
        index = (self.records[step.id, None].item_count or 0) - 1
        last, renderer = self.records[step.id, index], self.around(step, index).renderer
        written = {} if last.output is NOTHING or step.written_key is None else {step.written_key: last.output}
        state, steps = _layered(written, renderer.state), _layered({step.id: facts_of(last)}, renderer.steps)
        return Surroundings(self, step, index, replace(renderer, state=state, steps=steps))

    def call_of(self, group_id: str) -> ChildCall:
        return ChildCall(self.graph.inner(group_id), self.run.template_version, {})

    def group_at(self, key: StepKey, catalog: Catalog) -> Group | None:
        step = self.graph.steps[key[0]]
        if step.steps is None:
            return None
        body = catalog.get(step.body_key or "")
        return Group(self.around(step, key[1]), body.config_of(step) if body else {})

    def _variables(self, step: StepDefinition, index: int) -> dict[str, Json]:
        if step.repeat is None:
            return {"index": index, step.item_key: self.items(step)[index]}
        previous = self.records[step.id, index - 1].output if index else None
        return {step.repeat.index_key: index, step.repeat.previous_key: None if previous is NOTHING else previous}

    def items(self, step: StepDefinition) -> list[Json]:
        """A forEach's list. It follows from the state, so it is never stored."""
        if step.id not in self._items:
            named = reference(step.for_each or "")
            assert named is not None
            self._items[step.id] = _as_items(named.name, self.around(step).renderer.value_of(named))
        return self._items[step.id]


class Surroundings:
    def __init__(self, scene: RunScene, step: StepDefinition, index: int | None, renderer: TemplateRenderer) -> None:
        self.run_id = scene.run.id
        self.step = step
        self.index = index
        self.renderer = renderer
        self._scene = scene

    @property
    def idempotency_key(self) -> str:
        return idempotency_key(self.run_id, (self.step.id, self.index))

    @property
    def started_at(self) -> int:
        """When the first attempt of this step, item or round began."""
        started_at = self._scene.records[self.step.id, self.index].started_at
        assert started_at is not None
        return started_at

    @property
    def series(self) -> str | None:
        """Within a loop, a name that is the same in every round, and differs for any other step or item."""
        parts, is_looped = [], False
        place: tuple[RunScene, StepKey] | None = (self._scene, (self.step.id, self.index))
        while place is not None:
            scene, key = place
            is_round = scene.graph.steps[key[0]].repeat is not None
            is_looped |= is_round
            parts.append(key[0] if is_round else step_path(key))
            place = scene.called_from
        return "/".join(reversed(parts)) if is_looped else None

    @property
    def named_routes(self) -> Collection[str]:
        """The routes of this step that some edge names."""
        return self._scene.graph.named_routes.get(self.step.id, ())

    @property
    def folder(self) -> Path:
        return self._place()[1]

    def can_look_up_home(self) -> bool:
        """False in an outage. Anything else that is wrong is for the body to meet, if it asks for its folder."""
        scene = self._scene
        try:
            if scene.home_of is None or scene.home_of(self.step, self.renderer) is not None:
                return True
        except Exception as error:
            return not isinstance(error, OutageError)
        return scene.group is None or scene.group.surroundings.can_look_up_home()

    def shared(self) -> dict[str, Json]:
        """See `Group.shared`."""
        return {} if self._scene.group is None else self._scene.group.shared()

    def outward(self) -> Iterator[tuple[Graph, StepDefinition, TemplateRenderer]]:
        """Its own step, and then each group around it."""
        yield self._scene.graph, self.step, self.renderer
        if self._scene.group is not None:
            yield from self._scene.group.surroundings.outward()

    def call_of_own_steps(self) -> ChildCall:
        return self._scene.call_of(self.step.id)

    def _place(self) -> tuple[Path | None, Path]:
        """The folder that it must stay in, if any, and its working folder."""
        scene = self._scene
        home = scene.home_of(self.step, self.renderer) if scene.home_of else None
        start = home or scene.files.workspace
        if home is None and scene.group is not None:
            home, start = scene.group.surroundings._place()
        if self.step.cwd is None:
            return home, start
        named = self.renderer.render(self.step.cwd)
        try:
            folder = start / Path(named).expanduser()
            if home is not None and not folder.resolve().is_relative_to(home.resolve()):
                raise StepError(f"its cwd {describe(named)} leaves {home}, where it must stay. Name a folder in that.")
            if folder.is_dir():
                return home, folder
        except (OSError, RuntimeError, ValueError):
            pass
        raise StepError(f"its cwd {describe(named)} is not a folder. A relative path starts at {start}.")

    def exists(self, path: str) -> bool:
        return (self.folder / str(path)).exists()

    def value_of(self, source: str) -> Json:
        # Jinja is slow to import, and many templates have no expression.
        from stepwell.core.expressions import expression

        return expression(source).value(self.renderer, self.exists)

    def holds(self, source: str) -> bool:
        from stepwell.core.expressions import expression

        return expression(source).holds(self.renderer, self.exists)


class _RunScope(Mapping[str, Json]):
    """The `$run` scope. The folder is made only for a run that asks for it."""

    def __init__(self, run_id: str, files: RunFiles) -> None:
        self._run_id = run_id
        self._files = files

    def __getitem__(self, key: str) -> Json:
        return str(self._files.run_dir(self._run_id)) if key == "dir" else {"id": self._run_id}[key]

    def __contains__(self, key: object) -> bool:
        return key in ("id", "dir")

    def __iter__(self) -> Iterator[str]:
        return iter(("id", "dir"))

    def __len__(self) -> int:
        return 2


def _layered(*scopes: Any) -> Mapping[str, Json]:
    return ChainMap(*scopes)


def _as_items(name: str, value: Json) -> list[Json]:
    if isinstance(value, str):
        value = [line[0].removesuffix("\r") for line in islice(_LINE.finditer(value), limits.ITEMS + 1)]
    if not isinstance(value, list):
        raise StepError(f'forEach needs a list or lines of text, but "{name}" is {describe(value)}. Name a list.')
    if len(value) > limits.ITEMS:
        raise StepError(f'"{name}" has more than the limit of {limits.ITEMS:,} items. Give each item a batch of them.')
    return value
