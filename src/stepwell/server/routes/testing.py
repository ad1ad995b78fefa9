"""Tests of pipelines."""

from pydantic import Field

from stepwell.domain.pipeline_tests import PipelineTestText
from stepwell.server import answers
from stepwell.server.answers import Answer
from stepwell.server.requests import RequestBody, TemplateFile
from stepwell.server.routing import ChosenWorkspace, RunName, TemplateId, api_router

router = api_router("tests")

_EXAMPLE = "template: {steps: [{id: hello, script: echo hello}]}\nstubs: {hello: {output: hi}}\n"


class PipelineTest(RequestBody):
    source: str = Field(examples=[_EXAMPLE])
    """The test file's text. It may name stored templates, but no path."""
    file: str = Field(default="pipeline.test.yaml", min_length=1, max_length=1000, pattern=r"^[^\x00]*$")
    """Never opened. It gives the default template's id, and the place in messages."""
    template: TemplateFile | None = None
    """Takes the place of the template that the test names."""
    allow_real: bool = False
    """Lets steps that are marked `real` run, as the server's user."""


class CaseFailure(Answer):
    line: int | None
    message: str
    expected: str | None
    actual: str | None


class CaseResult(Answer):
    file: str
    name: str
    passed: bool
    failures: list[CaseFailure]


class PipelineTestReport(Answer):
    passed: bool
    cases: list[CaseResult]
    warnings: list[answers.Problem]
    untaken_routes: dict[str, list[str]]
    """By template id, each `step.route` that no case took."""


class PipelineTestSource(Answer):
    source: str
    """A test file's text."""


@router.post("/tests")
async def run_test(workspace: ChosenWorkspace, body: PipelineTest) -> PipelineTestReport:
    """Runs its cases in a throwaway workspace. Stores nothing, and a case that fails is no error."""
    text, template = PipelineTestText(body.source, body.file), body.template.as_source() if body.template else None
    return PipelineTestReport.of(await workspace.tests.run(text, template=template, allow_real=body.allow_real))


@router.get("/runs/{run}/test")
async def record_test(workspace: ChosenWorkspace, run: RunName) -> PipelineTestSource:
    """A test that repeats a run which has ended."""
    return PipelineTestSource(source=await workspace.tests.record(run))


@router.get("/templates/{template}/test")
async def get_example_test(workspace: ChosenWorkspace, template: TemplateId) -> PipelineTestSource:
    """The test file of a built-in template."""
    return PipelineTestSource(source=workspace.tests.example(template))
