"""`digest.pulls`: what a summary needs to know of pull requests, in parts that each fit a prompt."""

from collections.abc import Callable

from pydantic import AwareDatetime, ConfigDict, Field

from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Model
from stepwell.core.durations import as_datetime
from stepwell.core.errors import shortened
from stepwell.core.results import StepResult
from stepwell.core.values import Json
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body

_EXCERPT_CHARACTERS = 400


class Listed(Model):
    model_config = ConfigDict(extra="ignore")

    repo: str
    number: int
    url: str
    title: str
    author: str
    state: str
    draft: bool
    labels: list[str]
    body: str
    updated_at: AwareDatetime = Field(strict=False)


class DigestConfig(Model):
    pulls: list[list[Listed]] = Field(description="Outputs of `forge.listPrs`.", json_schema_extra=hints.YAML)
    part_size: int = Field(50, gt=0, description="The most pull requests in one part.", json_schema_extra=hints.RARE)


def digest_body(now: Callable[[], int]) -> Body:
    def brief(pull: Listed) -> Json:
        idle = as_datetime(now()) - pull.updated_at
        excerpt = shortened(" ".join(pull.body.split()), _EXCERPT_CHARACTERS)
        return {**pull.model_dump(exclude={"body", "updated_at"}), "idleDays": max(idle.days, 0), "excerpt": excerpt}

    async def digest(ctx: StepContext[DigestConfig]) -> StepResult:
        briefs, size = [brief(pull) for listed in ctx.config.pulls for pull in listed], ctx.config.part_size
        return StepResult.ok([briefs[start : start + size] for start in range(0, len(briefs), size)])

    description = "Outputs pull requests in parts that fit a prompt, with `idleDays` and an `excerpt` of each body."
    return Body(BodyDeclaration("digest.pulls", description, DigestConfig, title="Digest pull requests"), digest)
