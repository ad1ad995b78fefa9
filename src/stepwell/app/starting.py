"""Everything that can refuse a run, checked before anything is stored."""

from collections.abc import Iterator, Mapping, Sequence

from stepwell.app.budgeting import Budgeting, checked_micros
from stepwell.app.firing import Firer, disabled
from stepwell.app.runtime import Runtime
from stepwell.app.templates import Checker, TemplateSource, names_a_stored_template
from stepwell.bodies.call_pipeline import called_templates
from stepwell.core.concurrency import LimitReachedError
from stepwell.core.definition import InputDefinition
from stepwell.core.errors import ConflictError, NotFoundError, StepwellError, nearest
from stepwell.core.graph import Graph, Startable
from stepwell.core.inputs import payload_from
from stepwell.core.records import RunRecord
from stepwell.core.values import Json, well_formed
from stepwell.domain.triggers import Outcome
from stepwell.engine.base import Underway
from stepwell.triggers.checks import unknown_event
from stepwell.triggers.events import PAYLOAD_KEYS
from stepwell.triggers.payloads import mapped_inputs


class Starter:
    """Starts the runs that a person or a program asks for."""

    def __init__(self, runtime: Runtime, checker: Checker, firer: Firer) -> None:
        self._runtime = runtime
        self._checker = checker
        self._firer = firer

    async def start(
        self, source: TemplateSource, inputs: Mapping[str, Json], event_type: str, budget_usd: float | None
    ) -> Underway:
        budget = None if budget_usd is None else checked_micros(budget_usd)
        if event_type not in PAYLOAD_KEYS:
            raise StepwellError(unknown_event(event_type))
        if names_a_stored_template(source):
            return await self._start_stored(str(source), inputs, event_type, budget)
        checked = await self._checker.check_aside(source)
        if not checked.graph.definition.is_enabled:
            raise ConflictError(
                f'template "{checked.graph.definition.id}" is disabled. Remove isEnabled: false to run it.'
            )
        payload, notes = await self._prepare(checked.graph, inputs, event_type, budget)
        warnings = [*(str(warning).replace("warning: ", "", 1) for warning in checked.warnings), *notes]
        template = Startable(checked.graph, 1, is_enabled=True)
        run = await self._new_run(template, payload, warnings, event_type, budget)
        return await self._runtime.engine.begin(run, checked.graph)

    async def _start_stored(
        self, template_id: str, inputs: Mapping[str, Json], event_type: str, budget: int | None
    ) -> Underway:
        """This is its manual trigger firing, whichever start the run enters at."""
        template = await self._runtime.startable(template_id)
        armed = await (await self._runtime.seeded_stores()).triggers.armed(template_id, "manual")
        if not template.is_enabled:
            if armed is not None and armed.trigger.enabled:
                await self._firer.fire(
                    self._firer.blank(template_id, "manual", Outcome.TEMPLATE_DISABLED, disabled(template_id))
                )
            raise ConflictError(disabled(template_id))
        if armed is None:
            raise ConflictError(
                f'template "{template_id}" has no manual trigger. Add manual to its triggers, or run its file.'
            )
        if not armed.trigger.enabled:
            raise ConflictError(
                f'the manual trigger of "{template_id}" is off. '
                f"Switch it on with: stepwell triggers enable {template_id} manual"
            )
        shot = self._firer.blank(template_id, "manual", Outcome.STARTED, None)
        shot.run = await self._new_run(
            template, *await self._prepare(template.graph, inputs, event_type, budget), event_type, budget
        )
        shot.graph = template.graph
        fired = await self._firer.fire(shot, must_drive=True)
        if fired.drive is None:
            raise LimitReachedError(fired.firing.detail)
        return fired.drive

    async def _new_run(
        self, template: Startable, payload: dict[str, Json], warnings: list[str], event_type: str, budget: int | None
    ) -> RunRecord:
        """The budget is stored first, so that no crash leaves a run without it."""
        await self._runtime.engine.reach()
        run = self._runtime.engine.new_run(template, payload, warnings, event_type)
        if budget is not None:
            await self._runtime.stores.budgets.set_for_new_run(run.id, budget)
        return run

    async def _prepare(
        self, graph: Graph, inputs: Mapping[str, Json], event_type: str, budget: int | None
    ) -> tuple[dict[str, Json], list[str]]:
        """The payload, and the run's warnings. This is all that can still refuse it."""
        definition = graph.definition
        manual = next((each for each in definition.triggers if each.event_type == "manual"), None)
        if manual is not None and manual.inputs and event_type == "manual":
            known = {each.key: each.default for each in definition.inputs if each.default is not None} | dict(inputs)
            absent = {key: value for key, value in manual.inputs.items() if key not in inputs}
            inputs = mapped_inputs(absent, known) | dict(inputs)
        payload = payload_from(definition.inputs, inputs)
        warnings = [*_near_misses(definition.inputs, inputs), *self._runtime.bodies().preflight(graph.all_steps())]
        budgeting = Budgeting(self._runtime)
        if any(each is not None for each in (budget, definition.budget_usd, budgeting.daily_micros)):
            await budgeting.refuse_unpriced(graph.all_steps())
        for name in sorted(self._runtime.mask.value(payload)[1]):
            warnings.append(
                f"an input holds the value of {name}, and inputs are stored as given. Read ${name} instead."
            )
        for name in called_templates(graph):
            try:
                await self._runtime.stored_template(name)
            except NotFoundError as error:
                warnings.append(f"a step will fail if it is reached: {error}")
        return payload, warnings


def _near_misses(declared: Sequence[InputDefinition], given: Mapping[str, Json]) -> Iterator[str]:
    """An undeclared input passes, so a misspelt one would silently leave the default in place."""
    keys = [definition.key for definition in declared]
    for key in given:
        if key not in keys and (meant := nearest(str(key), (k for k in keys if k not in given), cutoff=0.7)):
            yield f'the template declares no input "{well_formed(str(key))}". Did you mean "{meant}"?'
