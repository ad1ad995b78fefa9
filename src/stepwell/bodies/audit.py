"""The `audit.*` bodies."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from stepwell.bodies.audit_report import report
from stepwell.bodies.refusals import result_of
from stepwell.bodies.step_variables import step_variables
from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Model
from stepwell.core.results import StepResult
from stepwell.core.values import Json
from stepwell.domain.audits import Audit, AuditPort, Ecosystem, Manifests
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body


class FindConfig(Model):
    repo: str = Field(
        ".",
        description="A name or a path. With `@ref` or `#number`, that commit and not its files.",
        json_schema_extra=hints.REPO,
    )


class ScanConfig(Model):
    manifests: Manifests = Field(description="The output of `audit.findManifests`.", json_schema_extra=hints.YAML)
    ecosystem: Ecosystem = Field(description="`python`, `npm`, `cargo` or `go`.")


class ReportConfig(Model):
    manifests: Manifests = Field(description="The output of `audit.findManifests`.", json_schema_extra=hints.YAML)
    # An optional placeholder that has no value gives empty text.
    audits: Annotated[list[Audit], BeforeValidator(lambda value: value or [])] = Field(
        [], description="The outputs of `audit.scan`, in one list.", json_schema_extra=hints.YAML
    )
    errors: Annotated[dict[str, str], BeforeValidator(lambda value: value or {})] = Field(
        {}, description="By ecosystem, why its `audit.scan` step failed."
    )


def audit_bodies(port: AuditPort) -> list[Body]:
    async def find(ctx: StepContext[FindConfig]) -> StepResult:
        async def found() -> Json:
            return (await port.manifests(ctx.config.repo, ctx.folder, ctx.warn)).model_dump()

        return await result_of(found())

    async def scan(ctx: StepContext[ScanConfig]) -> StepResult:
        audits = await port.audit(ctx.config.manifests, ctx.config.ecosystem, step_variables(ctx))
        return StepResult.ok([audit.model_dump() for audit in audits])

    def summarise(ctx: StepContext[ReportConfig]) -> StepResult:
        return StepResult.ok(report(ctx.config.manifests, ctx.config.audits, ctx.config.errors))

    finds = "Lists a repository's manifests and lock files, under `python`, `npm`, `cargo`, `go` and `other`."
    scans = "[Audits](dependency-audit.md) the files of one ecosystem, and outputs a result for each."
    return [
        Body(BodyDeclaration("audit.findManifests", finds, FindConfig, title="Find manifests"), find),
        Body(BodyDeclaration("audit.scan", scans, ScanConfig, title="Audit dependencies"), scan),
        Body(
            BodyDeclaration(
                "audit.report", "Outputs audits as one report in Markdown.", ReportConfig, title="Report audits"
            ),
            summarise,
        ),
    ]
