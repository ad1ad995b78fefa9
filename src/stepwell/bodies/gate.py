"""`human.gate`: waits for a decision, and routes on it."""

import shlex
from collections.abc import Iterator

from pydantic import Field

from stepwell.bodies.agents.consulting import Consultant, Question, Sitting
from stepwell.bodies.literals import literal
from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Model, Names, StepDefinition
from stepwell.core.errors import Problem, StepwellError, shortened
from stepwell.core.records import step_path
from stepwell.core.results import ResultKind, StepResult
from stepwell.core.values import Json, as_text
from stepwell.domain.gates import APPROVED, GATE_BODY, REJECTED, answer_event
from stepwell.domain.messaging import NotifierPort
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body

_LONGEST_SUMMARY = 120
_VERDICT: dict[str, Json] = {
    "type": "object",
    # The reason comes first, so that a model has given it before it decides.
    "properties": {"reason": {"type": "string"}, "decision": {"type": "string", "enum": [APPROVED, REJECTED]}},
    "required": ["reason", "decision"],
    "additionalProperties": False,
}


class GateConfig(Model):
    prompt: str = Field("Go on?", description="What the person is shown.", json_schema_extra=hints.MULTILINE)
    agent_id: str | None = Field(
        None,
        description="An agent that answers in place of a person, read-only.",
        json_schema_extra=hints.AGENT | hints.RARE,
    )
    notify: Names = Field(
        [],
        description="Names under `notify` in stepwell.yaml, which are told that it waits.",
        json_schema_extra=hints.NOTIFY_TARGET,
    )
    space_id: str | None = Field(None, description="The space that the agent joins.", json_schema_extra=hints.RARE)


def _check(step: StepDefinition) -> Iterator[Problem]:
    if step.output_schema is not None:
        yield Problem("a gate's output is always its decision, reason and by. Remove outputSchema.", ("outputSchema",))


GATE = BodyDeclaration(
    GATE_BODY,
    "Waits for a person. Outputs `{decision, reason, by}`, and routes `approved` or `rejected`.",
    GateConfig,
    step_keys=("prompt", "agentId"),
    routes=lambda _: (APPROVED, REJECTED),
    plain_route=APPROVED,
    check=_check,
    title="Approval gate",
)


def deciding_agents(step: StepDefinition) -> list[str]:
    return literal(step.body_keys.get("agentId"))


def gate_body(consultant: Consultant, notifier: NotifierPort) -> Body:
    async def gate(ctx: StepContext[GateConfig]) -> StepResult:
        config = ctx.config
        if (agent_id := config.agent_id) is not None:

            async def decide(sitting: Sitting) -> StepResult:
                verdict = await sitting.ask(Question(agent_id, config.prompt, _VERDICT))
                return _decided(ctx, {"decision": verdict["decision"], "reason": verdict["reason"], "by": agent_id})

            return await consultant.sit(ctx, config.space_id, "review", decide)
        event = answer_event((ctx.step.id, ctx.index))
        if ctx.wakeups and event in ctx.wakeups:
            return _decided(ctx, ctx.wakeups[event])
        ctx.details["prompt"] = prompt = ctx.mask.text(config.prompt)
        ctx.log(f"[prompt]\n{prompt}")
        await _notify(ctx, notifier, prompt)
        summary = shortened(" ".join(prompt[: _LONGEST_SUMMARY * 4].split()), _LONGEST_SUMMARY)
        return StepResult.suspend(event, reason=f"a person is to approve or reject: {summary}")

    def preflight(step: StepDefinition) -> list[str]:
        for target in literal(step.extras.get("notify")):
            notifier.preflight(target)
        return consultant.preflight(deciding_agents(step))

    return Body(GATE, gate, preflight)


def _decided(ctx: StepContext[GateConfig], answer: dict[str, Json]) -> StepResult:
    ctx.log(f"[{answer['decision']} by {answer['by']}] {as_text(answer['reason'])}".rstrip())
    return StepResult(ResultKind.OK, answer, route_key=answer["decision"])


async def _notify(ctx: StepContext[GateConfig], notifier: NotifierPort, prompt: str) -> None:
    """A gate that nobody was told of can still be answered, so a failure here is only a warning."""
    path = step_path((ctx.step.id, ctx.index))
    content = f"{prompt}\n\nTo answer: stepwell approve {ctx.run_id} {shlex.quote(path)}, or reject"
    for target in ctx.config.notify:
        try:
            await notifier.send(target, f"{ctx.step.label or path} waits for your approval", content)
        except StepwellError as error:
            ctx.warn(f'step "{ctx.step.id}" could not notify: {error}')
