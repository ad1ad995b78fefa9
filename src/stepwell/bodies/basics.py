"""`pipeline.trigger` and `pipeline.set`."""

from pydantic import Field

from stepwell.core.declaration import FLOW, TRIGGER_BODY, BodyDeclaration
from stepwell.core.definition import Model
from stepwell.core.results import StepResult
from stepwell.core.values import Json
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body


class TriggerConfig(Model):
    pass


class SetConfig(Model):
    set: Json = Field(description="Any JSON value. A string that is one placeholder alone keeps the value's type.")


async def _start(_: StepContext[TriggerConfig]) -> StepResult:
    return StepResult.ok()


async def _set(ctx: StepContext[SetConfig]) -> StepResult:
    return StepResult.ok(ctx.config.set)


TRIGGER = Body(
    BodyDeclaration(
        TRIGGER_BODY, "Does nothing: it marks where a run starts.", TriggerConfig, title="Start", category=FLOW
    ),
    _start,
)
SET = Body(
    BodyDeclaration(
        "pipeline.set", "Writes a value.", SetConfig, step_keys=("set",), implied_by=("set",), title="Value"
    ),
    _set,
)
