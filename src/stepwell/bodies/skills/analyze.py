"""`skills.analyze`."""

from collections.abc import Iterable

from pydantic import Field

from stepwell.bodies.refusals import result_of
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Model
from stepwell.core.errors import StepwellError
from stepwell.core.results import StepResult
from stepwell.core.values import Json
from stepwell.domain.skills import SkillFile, SkillFinding, SkillPort, worst
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body

_MOST_IN_OUTPUT = 20


class AnalyzeConfig(Model):
    slug: str = Field(default="", description="A skill's folder name, or its path. Default: every skill.")


_ANALYZE = BodyDeclaration(
    "skills.analyze",
    "Screens agent [skills](skills.md), and stores the results. Outputs each one's verdict, and the worst.",
    AnalyzeConfig,
    title="Screen skills",
)


def analyze_body(skills: SkillPort) -> Body:
    async def analyze(ctx: StepContext[AnalyzeConfig]) -> StepResult:
        return await result_of(_analysis(skills, ctx))

    return Body(_ANALYZE, analyze)


async def _analysis(skills: SkillPort, ctx: StepContext[AnalyzeConfig]) -> Json:
    def screened(file: SkillFile) -> Iterable[SkillFinding]:
        from stepwell.bodies.skills.screen import screen  # Compiling the patterns takes a moment.

        if ctx.should_stop:
            raise StepwellError("the scan was stopped.")
        return screen(file)

    scanned = await skills.scan(ctx.config.slug, screened)
    if not scanned:
        ctx.warn("there is no skill to scan. Name the folders that hold them under skillFolders in stepwell.yaml.")
    for skill in (skill for skill in scanned if skill.verdict != "pass"):
        ctx.warn(f"{skill.path}: {skill.verdict}. See why with: stepwell skills show {skill.slug}")
    return {
        "verdict": worst(skill.verdict or "pass" for skill in scanned),
        "skills": [
            {key: whole[key] for key in ("slug", "origin", "verdict")}
            | {"findingCount": len(whole["findings"]), "findings": whole["findings"][:_MOST_IN_OUTPUT]}
            for whole in (skill.to_json() for skill in scanned)
        ],
    }
