import inspect
import subprocess
import sys
import typing

import stepwell
from stepwell.app.building import StepKeys

# StepContext, StepResult, Plan and the registry also have members for the engine, which the docs leave out.
WHOLLY_PUBLIC = [
    *(stepwell.Workspace, stepwell.Runs, stepwell.Templates, stepwell.RunHandle, stepwell.run, stepwell.step),
    *(stepwell.PipelineRun, stepwell.StepRun, stepwell.StepDetail, stepwell.Attempt, stepwell.Progress),
    *(stepwell.PipelineDefinition, stepwell.StepDefinition, stepwell.TriggerDefinition, StepKeys),
    *(stepwell.Triggers, stepwell.Events, stepwell.Upkeep, stepwell.PipelineTrigger, stepwell.Firing),
    *(stepwell.Gates, stepwell.Spend, stepwell.Tickets, stepwell.Spaces, stepwell.Repos, stepwell.Space),
    *(stepwell.Reviews, stepwell.Code, stepwell.Skills, stepwell.Skill, stepwell.Meetings, stepwell.Meeting),
    *(stepwell.PipelineTests, stepwell.PipelineTestReport, stepwell.CaseResult, stepwell.Plans),
]


def test_the_exported_names():
    assert set(stepwell.__all__) == {
        *("Attempt", "InputDefinition", "InvalidFileError", "LogPiece", "PipelineBodyRegistry", "PipelineDefinition"),
        *("PipelineRun", "Problem", "Progress", "RunHandle", "RunSummary", "Runs", "StateReducer", "Status"),
        *("StepContext", "StepDefinition", "StepDetail", "StepKind", "StepResult", "StepRetryPolicy", "StepRun"),
        *("StepwellError", "TemplateRenderer", "TemplateSummary", "Templates", "TriggerDefinition", "Usage"),
        *("WebhookDefinition", "Workspace", "body", "run", "step", "StoredId", "TemplateText"),
        *(
            "DomainEvent",
            "Events",
            "Finding",
            "Firing",
            "Outcome",
            "PipelineTrigger",
            "Migrated",
            "Pruned",
            "Triggers",
            "Upkeep",
        ),
        *("Gate", "Gates", "Spend", "SpendReport", "EndedTicket", "Ticket", "TicketStatus", "Tickets"),
        *("Checkout", "Message", "Repo", "Repos", "Space", "Spaces"),
        *("Seeded", "Review", "Reviews", "Code", "CodeIndex", "CodeMatch", "Skill", "SkillFinding", "Skills"),
        *(
            "ActionItem",
            "Meeting",
            "Meetings",
            "Repeat",
            "Concurrency",
            "Plan",
            "PlanStatus",
            "Plans",
            "TaskStatus",
            "ForkPreview",
        ),
        *("PipelineTests", "CaseFailure", "CaseResult", "PipelineTestReport", "PipelineTestText"),
    }
    assert [name for name in stepwell.__all__ if not hasattr(stepwell, name)] == []


def own_types(hint):
    if isinstance(hint, type) and hint.__module__.startswith("stepwell."):
        yield hint
    for argument in hint if isinstance(hint, list) else typing.get_args(hint):
        yield from own_types(argument)


def test_every_type_in_a_public_signature_is_exported():
    members = [
        getattr(member, "fget", member)
        for owner in WHOLLY_PUBLIC
        for name, member in vars(owner).items()
        if not name.startswith("_") and (inspect.isfunction(member) or isinstance(member, property))
    ]
    hints = [hint for each in (*WHOLLY_PUBLIC, *members) for hint in typing.get_type_hints(each).values()]
    used = {found.__name__ for hint in hints for found in own_types(hint)}
    assert used - set(stepwell.__all__) == {"StepKeys"}


def test_step_takes_every_key_of_a_step_and_of_the_built_in_bodies(cli):
    catalog = stepwell.Workspace(cli.folder).bodies.catalog
    of_bodies = {key for declaration in catalog.values() for key in declaration.step_keys}
    of_steps = {field.alias for field in stepwell.StepDefinition.model_fields.values()} - {"id"}
    words = [key.rstrip("_").split("_") for key in StepKeys.__annotations__]
    assert {first + "".join(map(str.title, rest)) for first, *rest in words} == of_steps | of_bodies


def test_importing_and_opening_load_no_heavy_library():
    code = "import sys, stepwell; stepwell.Workspace(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    heavy = {"alembic", "jinja2", "jsonschema", "openai", "pydantic_ai", "rich", "sqlalchemy", "typer", "yaml"}
    assert heavy & set(loaded) == set()
