"""`flow.callPipeline`: runs a stored template as a child run."""

from collections.abc import Awaitable, Callable

from pydantic import Field

from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Model
from stepwell.core.errors import StepError, StepwellError, StoreError
from stepwell.core.graph import Graph, Startable
from stepwell.core.inputs import payload_from
from stepwell.core.results import ChildCall, ResultKind, StepResult
from stepwell.core.values import NOTHING
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body, PipelineBodyRegistry

_KEY = "flow.callPipeline"


class CallConfig(Model):
    template_id: str = Field(
        description="The stored template to run. Its payload is the step's `inputKeys`.",
        json_schema_extra=hints.TEMPLATE,
    )


def called_templates(graph: Graph) -> list[str]:
    """Those that are known before the run."""
    named = (step.extras.get("templateId") for step in graph.all_steps() if step.body_key == _KEY)
    return [name for name in dict.fromkeys(map(str, named)) if "{{" not in name]


def call_pipeline_body(find: Callable[[str], Awaitable[Startable]], bodies: PipelineBodyRegistry) -> Body:
    async def call_pipeline(ctx: StepContext[CallConfig]) -> StepResult:
        name = ctx.config.template_id
        given = {key: value for key in ctx.step.input_keys if (value := ctx.renderer.find((key,))) is not NOTHING}
        try:
            graph, version, is_enabled = await find(name)
            if not is_enabled:
                raise StepwellError(f"it is disabled. Switch it on with: stepwell templates enable {name}")
            payload = payload_from(graph.definition.inputs, given, how="Add it to this step's inputKeys")
            for note in bodies.preflight(graph.all_steps()):
                ctx.warn(note)
        except StoreError:
            raise
        except StepwellError as error:
            raise StepError(f'cannot call "{name}": {error}') from None
        return StepResult(ResultKind.CALL, call=ChildCall(graph, version, payload))

    description = "Runs another template as a child run. Its output is the child's state."
    return Body(
        BodyDeclaration(_KEY, description, CallConfig, title="Call a template", uses=("inputKeys",)), call_pipeline
    )
