"""`team.dispatch`: puts one task to several agents."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from pydantic import Field

from stepwell.bodies.agents.consulting import Consultant, Question, Sitting
from stepwell.bodies.agents.prompt import AgentWork
from stepwell.bodies.agents.quoting import quoted
from stepwell.bodies.literals import literal
from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import StepDefinition
from stepwell.core.errors import Problem, StepError, shortened, suggestion
from stepwell.core.results import StepResult
from stepwell.core.values import Json
from stepwell.domain.budgets import BudgetSpentError
from stepwell.domain.messaging import Post
from stepwell.domain.teams import TeamConfig
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body

MOST_ASSIGNMENTS = 16

_NOT_A_LIST = "allParallel gives a list. Write outputSchema as {type: array, items: ONE_ANSWER}."
_SPLIT = """You lead a team whose members are {members}. Do not do the task below yet. Split it into assignments, \
at most {most}. They are carried out at the same time, so none may need another's result. Each member sees the \
task and its own assignment. You will then get the reports, and give the answer.

The task:

{task}"""
_ASSIGN = """Your team has this task:

{task}

Others are doing the rest. Do only this part, and report the result:

{assignment}"""
_CONCLUDE = """Your team had this task:

{task}

These are your members' reports:

{reports}

Now give the team's one answer to the task."""


class DispatchConfig(AgentWork):
    team_id: str = Field(description="A name under `teams` in stepwell.yaml.", json_schema_extra=hints.TEAM)
    dispatch_mode: Literal["allParallel", "manager"] = Field(
        "allParallel", description="Every member answers, or the leader splits the work and answers."
    )


def _check(step: StepDefinition) -> Iterator[Problem]:
    """A mode that is a placeholder is checked when its step comes."""
    gives_a_list = step.body_keys.get("dispatchMode", "allParallel") == "allParallel"
    if gives_a_list and step.output_schema is not None and step.output_schema.get("type") != "array":
        yield Problem(_NOT_A_LIST, ("outputSchema",))


TEAM_DISPATCH = BodyDeclaration(
    "team.dispatch",
    "Asks a team. Outputs the members' answers in their order, or in `manager` mode the leader's.",
    DispatchConfig,
    step_keys=("prompt", "teamId", "dispatchMode"),
    implied_by=("teamId",),
    check=_check,
    title="Team",
)


def team_agents(step: StepDefinition, teams: Mapping[str, TeamConfig]) -> list[str]:
    named = [_team(name, teams) for name in literal(step.body_keys.get("teamId"))]
    leaders = [team.manager for team in named if step.body_keys.get("dispatchMode") == "manager"]
    return [*leaders, *(member for team in named for member in team.members)]


def team_dispatch_body(consultant: Consultant, teams: Mapping[str, TeamConfig]) -> Body:
    async def dispatch(ctx: StepContext[DispatchConfig]) -> StepResult:
        config = ctx.config
        team = _team(config.team_id, teams)
        work = _manage if config.dispatch_mode == "manager" else _ask_all
        if not config.task.strip():
            raise StepError("The prompt is empty. Give the team a task, or skip the step with `when`.")

        async def sit(sitting: Sitting) -> StepResult:
            return StepResult.ok(await work(sitting, team, config.task, ctx.step.output_schema))

        return await consultant.sit(ctx, config.space_id, config.mode, sit)

    return Body(TEAM_DISPATCH, dispatch, lambda step: consultant.preflight(team_agents(step, teams)))


def _team(name: str, teams: Mapping[str, TeamConfig]) -> TeamConfig:
    if name not in teams:
        fix = suggestion(name, teams, f"To add it: teams: {{{shortened(name)}: {{members: [AGENT, AGENT]}}}}")
        raise StepError(f'There is no team "{shortened(name)}" in stepwell.yaml. {fix}')
    return teams[name]


async def _ask_all(sitting: Sitting, team: TeamConfig, task: str, schema: dict[str, Json] | None) -> list[Json]:
    each = _item_schema(schema)
    return await _together(sitting, [(member, task) for member in team.members], each)


def _item_schema(schema: dict[str, Json] | None) -> dict[str, Json] | None:
    """`outputSchema` describes the step's output, which is the list."""
    if schema is None:
        return None
    if schema.get("type") != "array":
        raise StepError(_NOT_A_LIST)
    items = schema.get("items")
    shared = {key: schema[key] for key in ("$defs", "definitions") if key in schema}
    return shared | items if isinstance(items, dict) else None


async def _manage(sitting: Sitting, team: TeamConfig, task: str, schema: dict[str, Json] | None) -> Json:
    members = list(dict.fromkeys(team.members))
    split = _SPLIT.format(members=", ".join(members), most=MOST_ASSIGNMENTS, task=task)
    plan = await sitting.ask(Question(team.manager, split, _plan_schema(members), f"{team.manager} (plan)"))
    work = [(each["member"], _ASSIGN.format(task=task, assignment=each["task"])) for each in plan["assignments"]]
    answers = await _together(sitting, work, None)
    reports = [
        Post(each["member"], f"Assignment: {each['task']}\n\n{answer}")
        for each, answer in zip(plan["assignments"], answers, strict=True)
    ]
    conclude = _CONCLUDE.format(task=task, reports=quoted(reports))
    return await sitting.ask(Question(team.manager, conclude, schema, f"{team.manager} (answer)"))


def _plan_schema(members: list[str]) -> dict[str, Json]:
    def exactly(**properties: Json) -> dict[str, Json]:
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    assignment = exactly(member={"type": "string", "enum": members}, task={"type": "string", "minLength": 1})
    return exactly(assignments={"type": "array", "items": assignment, "minItems": 1, "maxItems": MOST_ASSIGNMENTS})


async def _together(sitting: Sitting, work: Sequence[tuple[str, str]], schema: dict[str, Json] | None) -> list[Json]:
    """One member's failure does not stop the others: their answers are paid for, and kept for the next attempt."""
    questions = [Question(member, prompt, schema, f"{member} ({n})") for n, (member, prompt) in enumerate(work, 1)]
    outcomes = await asyncio.gather(*map(sitting.ask, questions), return_exceptions=True)
    errors = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
    if errors:
        raise min(errors, key=lambda error: isinstance(error, BudgetSpentError))
    return outcomes
