"""`flow.group`: runs a step's own steps as a child run."""

from collections.abc import Iterator

from pydantic import Field

from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Model, StepDefinition
from stepwell.core.errors import Problem
from stepwell.core.results import ResultKind, StepResult
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body


class GroupConfig(Model):
    """The engine passes these down to each body in the group that takes such a key."""

    env: dict[str, str] = Field({}, description="For the scripts in it, below their own.")
    space_id: str | None = Field(None, description="For the steps in it that name no space.")


def _check(step: StepDefinition) -> Iterator[Problem]:
    if step.steps is None:
        yield Problem("a group needs steps. List them under steps.", ("bodyKey",))


async def _group(ctx: StepContext[GroupConfig]) -> StepResult:
    return StepResult(ResultKind.CALL, call=ctx.surroundings.call_of_own_steps())


_DESCRIPTION = "Runs the step's own [`steps`](loops.md#groups). Its output is what they wrote."
GROUP = Body(
    BodyDeclaration("flow.group", _DESCRIPTION, GroupConfig, ("env",), ("steps",), check=_check, title="Group"), _group
)
