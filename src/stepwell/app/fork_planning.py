"""Everything that can refuse a fork, checked before anything is stored or copied."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from stepwell.app.budgeting import Budgeting
from stepwell.app.firing import disabled
from stepwell.app.fork_files import Belongings, belongings_of
from stepwell.app.fork_values import ForkValues
from stepwell.app.runtime import Runtime
from stepwell.app.templates import Checker, TemplateSource, names_a_stored_template
from stepwell.bodies.forge_config import PullConfig, RepoConfig
from stepwell.core.declaration import Catalog
from stepwell.core.errors import ConflictError, NotFoundError, StepwellError, shortened
from stepwell.core.forks import listing
from stepwell.core.forks.choosing import Choice, Wish, choose
from stepwell.core.forks.past import Past, keys_along
from stepwell.core.forks.reading import Bodies, Changed
from stepwell.core.forks.setting import refusal
from stepwell.core.graph import Graph, Startable
from stepwell.core.records import RunRecord
from stepwell.core.statuses import Status
from stepwell.core.values import Json, well_formed
from stepwell.domain.forks import ForkPreview
from stepwell.domain.gates import GATE_BODY

_DEFAULT_INPUTS = ((RepoConfig, "repo", "repo_full_name"), (PullConfig, "number", "pr_number"))


@dataclass(frozen=True)
class ForkRequest:
    from_step: str | None
    values: Mapping[str, Json]
    template: TemplateSource | None
    failed: bool
    budget_micros: int | None = None


@dataclass(frozen=True)
class ForkPlan:
    choice: Choice
    template: Startable
    payload: dict[str, Json]
    warnings: list[str]
    budget_micros: int | None
    belongings: Belongings

    def preview(self) -> ForkPreview:
        choice, space_ids = self.choice, [space.id for space in self.belongings.spaces]
        steps = ([*listing.taken_over(choice)], dict(listing.reruns(choice)), [*listing.repeated_effects(choice)])
        return ForkPreview(choice.past.run.id, *steps, space_ids)

    def refuse_repeated_effects(self) -> None:
        if paths := [*listing.repeated_effects(self.choice)]:
            raise ConflictError(
                f"the fork would repeat what is not idempotent, and has begun in run {self.choice.past.run.id}: "
                f"{shortened(', '.join(paths), 500)}. If that may have its effect twice, add --yes."
            )


class ForkPlanner:
    def __init__(self, runtime: Runtime, checker: Checker) -> None:
        self._runtime = runtime
        self._checker = checker

    async def plan(self, source: RunRecord, request: ForkRequest) -> ForkPlan:
        if request.from_step is None and request.template is None and not (request.values or request.failed):
            raise StepwellError("a fork needs to know what is to differ. Give --from, --set, --template or --failed.")
        runtime = self._runtime
        past = await self._read(source.id)
        template, warnings = await self._template(past, request.template)
        choice, values = await asyncio.to_thread(self._choose, past, template.graph, request)
        budget = request.budget_micros
        if budget is None:
            budget = await runtime.stores.forks.budget_of(source.id)
        warnings += await self._preflight(choice, budget)
        for name in sorted(runtime.mask.value(values.payload)[1]):
            warnings.append(f"an input holds the value of {name}, and is stored as given. Read ${name} instead.")
        belongings = await belongings_of(runtime, choice)
        return ForkPlan(choice, template, values.payload, warnings + belongings.warnings, budget, belongings)

    async def _read(self, run_id: str) -> Past:
        past = await self._runtime.stores.history.tree(run_id)
        if past is None:
            raise NotFoundError(f"run {run_id} has just been pruned. Start a new run.")
        if not past.run.status.has_ended and self._runtime.is_driven(past.run):
            raise ConflictError(
                f"run {run_id} is {past.run.status}, and a process is driving it. "
                f"Wait until it ends or waits, or first: stepwell cancel {run_id}"
            )
        return past

    async def _template(self, past: Past, source: TemplateSource | None) -> tuple[Startable, list[str]]:
        if source is None:
            return Startable(past.graph, past.run.template_version, is_enabled=True), []
        if names_a_stored_template(source):
            template = await self._runtime.startable(str(source))
            if not template.is_enabled:
                raise ConflictError(disabled(str(source)))
            return template, []
        checked = await self._checker.check_aside(source)
        if not (definition := checked.graph.definition).is_enabled:
            raise ConflictError(f'template "{definition.id}" is disabled. Remove isEnabled: false to fork with it.')
        warnings = [str(warning).replace("warning: ", "", 1) for warning in checked.warnings]
        return Startable(checked.graph, 1, is_enabled=True), warnings

    def _choose(self, past: Past, graph: Graph, request: ForkRequest) -> tuple[Choice, ForkValues]:
        bodies = _bodies(self._runtime.built_in_catalog)
        start = () if request.from_step is None else keys_along(well_formed(request.from_step), past, graph)
        given = {well_formed(str(key)): value for key, value in request.values.items()}
        values = ForkValues(past, graph, given, bodies, self._runtime.mask)
        choice = choose(
            past, graph, Wish(start, request.failed, Changed(values.changed_inputs), values.outputs), bodies
        )
        for (step_id, _), reason in choice.again.items():
            if step_id in values.outputs:
                problem = f'"{step_id}" runs again, since {reason}, and would overwrite it. Leave one of the two out.'
                raise refusal(graph.steps[step_id].written_key or "", problem)
        is_all_asked = not (start or given) and request.template is None
        if is_all_asked and past.run.status is Status.COMPLETED and not choice.is_affected:
            raise ConflictError(f"no step of run {past.run.id} has failed. Name one to run again with --from.")
        return choice, values

    async def _preflight(self, choice: Choice, budget: int | None) -> list[str]:
        """A step that is taken over needs neither its agent nor its plugin."""
        registry, budgeting = self._runtime.bodies(), Budgeting(self._runtime)
        steps = list({id(step): step for step in listing.steps_to_run(choice)}.values())
        for step in steps:
            if step.body_key is not None and step.body_key not in registry:
                raise StepwellError(
                    f'step "{step.id}" runs again, but its body "{step.body_key}" is not registered. '
                    "List its plugin in stepwell.yaml."
                )
        notes = registry.preflight(steps)
        if any(each is not None for each in (budget, choice.graph.definition.budget_usd, budgeting.daily_micros)):
            await budgeting.refuse_unpriced(steps)
        return notes


def _bodies(built_in: Catalog) -> Bodies:
    defaults = {
        body.key: {key: name for config, key, name in _DEFAULT_INPUTS if issubclass(body.config, config)}
        for body in built_in.values()
        if body.config is not None
    }
    return Bodies(built_in, (GATE_BODY,), defaults)
