"""`conversation.promptAgent`: asks an agent, and holds its answer to the step's `outputSchema`."""

from pydantic import Field

from stepwell.bodies.agents.consulting import Consultant, Question, Sitting
from stepwell.bodies.agents.quoting import with_untrusted
from stepwell.bodies.literals import literal
from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Model, StepDefinition
from stepwell.core.results import StepResult
from stepwell.core.values import Json
from stepwell.domain.agents import DEFAULT_AGENT, Mode
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body


class AgentWork(Model):
    prompt: str = Field(description="What is asked.", json_schema_extra=hints.MULTILINE)
    space_id: str | None = Field(
        None,
        description="The space to join: its conversation, its checkout and its mode.",
        json_schema_extra=hints.RARE,
    )
    mode: Mode = Field("review", description="Only `chat` may edit files and run commands. Ignored with `spaceId`.")
    untrusted: dict[str, Json] = Field(
        {}, description="Named values that follow the prompt, marked as outside data.", json_schema_extra=hints.RARE
    )

    @property
    def task(self) -> str:
        return with_untrusted(self.prompt, self.untrusted)


class PromptAgentConfig(AgentWork):
    agent_id: str = Field(
        DEFAULT_AGENT, description="A name under `agents` in stepwell.yaml.", json_schema_extra=hints.AGENT
    )


PROMPT_AGENT = BodyDeclaration(
    "conversation.promptAgent",
    "Asks an agent, and outputs its answer: text, or with `outputSchema` a checked JSON value.",
    PromptAgentConfig,
    step_keys=("prompt", "agentId"),
    implied_by=("prompt",),
    title="Agent",
)


def prompted_agents(step: StepDefinition) -> list[str]:
    return literal(step.body_keys.get("agentId", DEFAULT_AGENT))


def prompt_agent_body(consultant: Consultant) -> Body:
    async def prompt_agent(ctx: StepContext[PromptAgentConfig]) -> StepResult:
        config = ctx.config

        async def ask(sitting: Sitting) -> StepResult:
            return StepResult.ok(await sitting.ask(Question(config.agent_id, config.task, ctx.step.output_schema)))

        return await consultant.sit(ctx, config.space_id, config.mode, ask)

    return Body(PROMPT_AGENT, prompt_agent, lambda step: consultant.preflight(prompted_agents(step)))
