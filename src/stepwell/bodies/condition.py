"""`pipeline.condition`: chooses a route."""

import asyncio
from collections.abc import Collection, Iterator

from pydantic import Field

from stepwell.bodies.predicates import Predicate, holds, names_in, predicate_problems, text_of, value_named
from stepwell.core import hints
from stepwell.core.declaration import FLOW, BodyDeclaration
from stepwell.core.definition import Model, StepDefinition, StepKind
from stepwell.core.errors import Location, Problem, StepError
from stepwell.core.graph import DEFAULT_ROUTE
from stepwell.core.results import StepResult
from stepwell.core.values import as_text, describe
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body


class ConditionConfig(Model):
    if_: str | None = Field(default=None, alias="if", description="An expression. Routes `true` or `false`.")
    switch: str | None = Field(default=None, description="An expression. Routes on its value as text, else `default`.")
    predicate: Predicate | None = Field(
        default=None, description="Control Center's form of `if`.", json_schema_extra=hints.RARE | hints.YAML
    )
    switch_key: str | None = Field(
        default=None,
        description="Routes on the first of `cases` that this key's value contains.",
        json_schema_extra=hints.RARE,
    )
    cases: list[str] = Field(default=[], description="The routes of `switchKey`.", json_schema_extra=hints.RARE)
    default: str | None = Field(
        default=None, description="The route of `switchKey` when no case fits.", json_schema_extra=hints.RARE
    )


async def _choose(ctx: StepContext[ConditionConfig]) -> StepResult:
    config = ctx.config
    if config.if_ is not None:
        return StepResult.route(as_text(ctx.surroundings.holds(config.if_)))
    if config.predicate is not None:
        # It may search a whole tree of files.
        return StepResult.route(as_text(await asyncio.to_thread(holds, config.predicate, ctx)))
    if config.switch is not None:
        return StepResult.route(_switch(ctx, as_text(ctx.surroundings.value_of(config.switch))))
    value = text_of(value_named(config.switch_key or "", ctx))
    route = next((case for case in config.cases if case.casefold() in value.casefold()), config.default)
    return StepResult.route(_switch(ctx, value, must_default=True) if route is None else route)


def _switch(ctx: StepContext[ConditionConfig], value: str, *, must_default: bool = False) -> str:
    named = ctx.surroundings.named_routes
    if ctx.step.kind is StepKind.FOR_EACH or (value in named and not must_default):
        return value
    if DEFAULT_ROUTE in named:
        return DEFAULT_ROUTE
    routes = f" Its edges name {', '.join(sorted(named))}." if named else ""
    raise StepError(f"no route fits {describe(value)}.{routes} Add a step with after: {ctx.step.id}.default")


def _forms(step: StepDefinition) -> list[str]:
    given = DECLARATION.config_of(step)
    return [form for form in ("if", "switch", "predicate", "switchKey") if given.get(form) is not None]


def _routes(step: StepDefinition) -> Collection[str] | None:
    return ("true", "false") if _forms(step) in (["if"], ["predicate"]) else None


def _names(step: StepDefinition) -> Iterator[tuple[Location, str]]:
    if isinstance(key := step.extras.get("switchKey"), str):
        yield ("extras", "switchKey"), key
    yield from names_in(step.extras.get("predicate"), ("extras", "predicate"))


def _check(step: StepDefinition) -> Iterator[Problem]:
    if len(_forms(step)) != 1:
        yield Problem("a condition needs exactly one of if, switch, extras.predicate and extras.switchKey.")
    elif _forms(step) == ["predicate"]:
        yield from predicate_problems(step.extras["predicate"], ("extras", "predicate"))


DECLARATION = BodyDeclaration(
    "pipeline.condition",
    "Chooses a route, which is also its output.",
    ConditionConfig,
    step_keys=("if", "switch"),
    implied_by=("if", "switch"),
    implied_kind=StepKind.ROUTER,
    verbatim=("predicate", "switchKey"),
    expressions=("if", "switch"),
    routes=_routes,
    names=_names,
    check=_check,
    title="Condition",
    category=FLOW,
)
CONDITION = Body(DECLARATION, _choose)
