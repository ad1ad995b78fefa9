"""`repos.cleanup`."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from stepwell.bodies.refusals import result_of
from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Duration, Model
from stepwell.core.durations import parse_duration
from stepwell.core.errors import StepError
from stepwell.core.results import StepResult
from stepwell.core.values import Json, describe
from stepwell.domain.cleanup import CLEANUP_BODY, CleanupPort, Order, Verdict
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body

# An optional placeholder that has no value gives empty text.
_Optional = BeforeValidator(lambda value: None if value == "" else value)


class CleanupConfig(Model):
    repo: str = Field(".", min_length=1, description="The repository of `number`.", json_schema_extra=hints.REPO)
    number: Annotated[Annotated[int, Field(ge=1, lt=10**15)] | None, _Optional] = Field(
        None, description="Frees the worktrees of this pull request."
    )
    ticket_id: Annotated[str | None, _Optional] = Field(None, description="Frees the worktrees of this ticket.")
    space: Annotated[str | None, _Optional] = Field(None, description="Frees the worktrees of this space.")
    dry_run: bool = Field(False, description="Only says what would go.")
    read_only_idle: Duration = Field(
        "1d",
        description="How long a sweep keeps an unused `review` or `plan` space.",
        json_schema_extra=hints.DURATION | hints.RARE,
    )
    chat_idle: Duration = Field(
        "14d",
        description="How long a sweep keeps an unused `chat` space.",
        json_schema_extra=hints.DURATION | hints.RARE,
    )
    retry_within: Duration = Field(
        "14d",
        description="How long a failed or cancelled run keeps its spaces.",
        json_schema_extra=hints.DURATION | hints.RARE,
    )


def cleanup_body(port: CleanupPort) -> Body:
    async def report(ctx: StepContext[CleanupConfig]) -> Json:
        order = _order(ctx)
        verdicts = await port.clean(order)
        for verdict in verdicts:
            if verdict.is_fault:
                ctx.warn(f"{verdict.path} was not cleaned up: {verdict.reason}")
        freed = [verdict for verdict in verdicts if verdict.is_freed]
        kept = [verdict for verdict in verdicts if not verdict.is_freed]
        lists = {"freed": [each.to_json() for each in freed], "kept": [each.to_json() for each in kept]}
        return {"summary": _summary(order, freed, kept), "dryRun": order.is_dry_run, **lists}

    async def cleanup(ctx: StepContext[CleanupConfig]) -> StepResult:
        return await result_of(report(ctx))

    description = "Frees a unit's worktrees, or with none [sweeps](cleanup.md). Outputs what it freed and kept."
    return Body(BodyDeclaration(CLEANUP_BODY, description, CleanupConfig, title="Free worktrees"), cleanup)


def _order(ctx: StepContext[CleanupConfig]) -> Order:
    config = ctx.config
    if config.number is None and config.repo != ".":
        raise StepError("it has a repo and no number. Give a pull request's number, or leave both out to sweep.")
    if config.space is not None and not (config.space.isascii() and config.space.isalnum()):
        raise StepError(f"{describe(config.space)} is no space's id. List them with: stepwell spaces")
    pull_request = None if config.number is None else (config.repo, config.number)
    waits = map(parse_duration, (config.read_only_idle, config.chat_idle, config.retry_within))
    return Order(ctx.run_id, ctx.folder, pull_request, config.ticket_id, config.space, config.dry_run, *waits)


def _summary(order: Order, freed: list[Verdict], kept: list[Verdict]) -> str:
    if not freed and not kept:
        return "Nothing to free." if order.is_sweep else "Nothing to free: no space with worktrees belongs to this."
    if order.is_dry_run:
        return f"A cleanup would free {len(freed):,} and keep {len(kept):,}. Nothing was changed."
    return f"Freed {len(freed):,}, and kept {len(kept):,}."
