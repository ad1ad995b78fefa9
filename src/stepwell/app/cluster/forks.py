"""A fork copies files, so one whose files are on another host is made by a worker there."""

import json

from stepwell.adapters.system import RandomIds
from stepwell.app.fork_planning import ForkPlan, ForkPlanner, ForkRequest
from stepwell.app.forking import store_fork
from stepwell.app.lookup import find_run
from stepwell.app.runtime import Runtime
from stepwell.app.templates import Checker, StoredId, TemplateSource, names_a_stored_template
from stepwell.core.definition import PipelineDefinition
from stepwell.core.errors import ConflictError, StepwellError
from stepwell.core.records import RunRecord
from stepwell.core.values import Json, storable
from stepwell.store.cluster.errands import SqlErrands


async def fork_there(runtime: Runtime, host: str, plan: ForkPlan, request: ForkRequest, *, yes: bool) -> RunRecord:
    assert runtime.link is not None
    errands = SqlErrands(runtime.stores.database)
    errand_id = RandomIds().new_run_id()
    source_id = plan.choice.past.run.id
    template: Json = None
    if request.template is not None:
        is_stored = names_a_stored_template(request.template)
        template = str(request.template) if is_stored else json.loads(plan.template.graph.document)
    asked = {"run": source_id, "from": request.from_step, "failed": request.failed, "budget": request.budget_micros}
    asked |= {"values": storable(dict(request.values), any_size=True), "template": template, "yes": yes}
    await errands.add(errand_id, asked, runtime.clock.now())
    try:
        await (await runtime.link.connect()).send_errand(errand_id, host)
    finally:
        answer = await errands.take_answer(errand_id)
    if answer is None:
        raise ConflictError(
            f'the files of run {source_id} are on the host "{host}", and no worker there has made the fork. '
            "Start stepwell worker there, or fork from the first step that used them."
        )
    if "error" in answer:
        raise ConflictError(f'on the host "{host}", which has the run\'s files: {answer["error"]}')
    return await find_run(runtime, answer["run"])


async def fork_here(runtime: Runtime, errand_id: str) -> None:
    errands = SqlErrands(runtime.stores.database)
    if (asked := await errands.request(errand_id)) is None:
        return
    try:
        request = ForkRequest(
            asked["from"], asked["values"], _source(asked["template"]), asked["failed"], asked["budget"]
        )
        plan = await ForkPlanner(runtime, Checker(runtime)).plan(await find_run(runtime, asked["run"]), request)
        if plan.belongings.host is not None:
            raise ConflictError(f'they have moved to the host "{plan.belongings.host}". Try again.')
        if not asked["yes"]:
            plan.refuse_repeated_effects()
        answer = {"run": (await store_fork(runtime, plan)).id}
    except StepwellError as error:
        answer = {"error": str(error)}
    await errands.answer(errand_id, answer)


def _source(template: Json) -> TemplateSource | None:
    if isinstance(template, dict):
        return PipelineDefinition.model_validate(template)
    return None if template is None else StoredId(template)
