"""`prReview.consolidate` and `prReview.draft`. Neither posts anything."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from stepwell.bodies.refusals import result_of
from stepwell.bodies.review_report import Remark, ReviewedChange, merged, report_on, verdict_on
from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Count, Model
from stepwell.core.results import StepResult
from stepwell.core.values import Json
from stepwell.domain.reviews import ReviewDraft, ReviewPort, Verdict
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body


def _flattened(value: Json) -> Json:
    """A forEach gives a list of findings for each part."""
    if not isinstance(value, list):
        return value
    return [each for member in value for each in (member if isinstance(member, list) else [member])]


class ConsolidateConfig(Model):
    findings: dict[str, Annotated[list[Remark], BeforeValidator(_flattened)]] = Field(
        description="For each reviewer, a list of `{file, line, priority, title, detail}`, or a list of such lists.",
        json_schema_extra=hints.YAML,
    )
    change: ReviewedChange = Field(description="The output of `repos.diff`.", json_schema_extra=hints.YAML)
    title: str = Field("Review", description="The report's heading.")


class Consolidated(BaseModel, defer_build=True):
    verdict: Verdict
    findings: list[dict[str, Json]]
    report: str


class DraftConfig(Model):
    review: Consolidated = Field(description="The output of `prReview.consolidate`.", json_schema_extra=hints.YAML)
    title: str = Field(description="What was reviewed, for lists.")
    repo: Annotated[str | None, BeforeValidator(lambda given: given or None)] = Field(
        None, description="The `owner/name` to publish to. Without it, the review can only be read."
    )
    number: Annotated[Count | None, BeforeValidator(lambda given: given or None)] = Field(
        None, description="The pull request to publish to."
    )


def review_bodies(reviews: ReviewPort) -> list[Body]:
    async def draft(ctx: StepContext[DraftConfig]) -> StepResult:
        config, review = ctx.config, ctx.mask.value(ctx.config.review.model_dump())[0]
        target = (config.repo, config.number) if config.repo and config.number else (None, None)
        kept = ReviewDraft(" ".join(ctx.mask.text(config.title).split()), *target, **review)

        async def keep() -> str:
            await reviews.keep(ctx.run_id, ctx.idempotency_key, kept)
            return kept.report + (f"\n\nTo post this: stepwell reviews publish {ctx.run_id}" if kept.repo else "")

        return await result_of(keep())

    merging = "Merges reviewers' findings, and outputs `{verdict, findings, report}`."
    keeping = "Keeps a review for `stepwell reviews publish`, and outputs its report."
    return [
        Body(BodyDeclaration("prReview.consolidate", merging, ConsolidateConfig, title="Merge findings"), _consolidate),
        Body(BodyDeclaration("prReview.draft", keeping, DraftConfig, title="Draft a review"), draft),
    ]


async def _consolidate(ctx: StepContext[ConsolidateConfig]) -> StepResult:
    config, findings = ctx.config, merged(ctx.config.findings)
    report = report_on(config.title, findings, config.change, list(config.findings))
    return StepResult.ok({"verdict": verdict_on(findings, config.change), "findings": findings, "report": report})
