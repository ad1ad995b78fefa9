"""Durable pipelines of AI agents and scripts. Everything that is not exported here is private."""

from stepwell.app.building import step
from stepwell.app.code import Code
from stepwell.app.doctor import Finding
from stepwell.app.gates import Gates
from stepwell.app.logs import LogPiece
from stepwell.app.meetings import Meetings
from stepwell.app.moving import Migrated
from stepwell.app.plans import Plans
from stepwell.app.repos import Repos
from stepwell.app.reviews import Reviews
from stepwell.app.runs import RunHandle, Runs
from stepwell.app.skills import Skills
from stepwell.app.spaces import Spaces
from stepwell.app.spend import Spend, SpendReport
from stepwell.app.templates import StoredId, Templates, TemplateText
from stepwell.app.testing import PipelineTests
from stepwell.app.tickets import Tickets
from stepwell.app.triggers import Events, Triggers
from stepwell.app.upkeep import Pruned, Upkeep
from stepwell.app.views import Attempt, PipelineRun, Progress, RunSummary, StepDetail, StepRun
from stepwell.app.workspace import Workspace, run
from stepwell.core.definition import (
    Concurrency,
    InputDefinition,
    PipelineDefinition,
    Repeat,
    StepDefinition,
    StepKind,
    StepRetryPolicy,
    TriggerDefinition,
    WebhookDefinition,
)
from stepwell.core.errors import InvalidFileError, Problem, StepwellError
from stepwell.core.placeholders import TemplateRenderer
from stepwell.core.reducers import StateReducer
from stepwell.core.results import StepResult
from stepwell.core.statuses import Status
from stepwell.core.usage import Usage
from stepwell.domain.code import CodeIndex, CodeMatch
from stepwell.domain.forks import ForkPreview
from stepwell.domain.gates import Gate
from stepwell.domain.meetings import ActionItem, Meeting
from stepwell.domain.pipeline_tests import CaseFailure, CaseResult, PipelineTestReport, PipelineTestText
from stepwell.domain.plans import Plan, PlanStatus, TaskStatus
from stepwell.domain.reviews import Review
from stepwell.domain.skills import Skill, SkillFinding
from stepwell.domain.spaces import Checkout, Message, Repo, Space
from stepwell.domain.templates import Seeded, TemplateSummary
from stepwell.domain.tickets import EndedTicket, Ticket, TicketStatus
from stepwell.domain.triggers import DomainEvent, Firing, Outcome, PipelineTrigger
from stepwell.engine.context import StepContext
from stepwell.engine.registry import PipelineBodyRegistry, body

__all__ = [
    "ActionItem",
    "Attempt",
    "CaseFailure",
    "CaseResult",
    "Checkout",
    "Code",
    "CodeIndex",
    "CodeMatch",
    "Concurrency",
    "DomainEvent",
    "EndedTicket",
    "Events",
    "Finding",
    "Firing",
    "ForkPreview",
    "Gate",
    "Gates",
    "InputDefinition",
    "InvalidFileError",
    "LogPiece",
    "Meeting",
    "Meetings",
    "Message",
    "Migrated",
    "Outcome",
    "PipelineBodyRegistry",
    "PipelineDefinition",
    "PipelineRun",
    "PipelineTestReport",
    "PipelineTestText",
    "PipelineTests",
    "PipelineTrigger",
    "Plan",
    "PlanStatus",
    "Plans",
    "Problem",
    "Progress",
    "Pruned",
    "Repeat",
    "Repo",
    "Repos",
    "Review",
    "Reviews",
    "RunHandle",
    "RunSummary",
    "Runs",
    "Seeded",
    "Skill",
    "SkillFinding",
    "Skills",
    "Space",
    "Spaces",
    "Spend",
    "SpendReport",
    "StateReducer",
    "Status",
    "StepContext",
    "StepDefinition",
    "StepDetail",
    "StepKind",
    "StepResult",
    "StepRetryPolicy",
    "StepRun",
    "StepwellError",
    "StoredId",
    "TaskStatus",
    "TemplateRenderer",
    "TemplateSummary",
    "TemplateText",
    "Templates",
    "Ticket",
    "TicketStatus",
    "Tickets",
    "TriggerDefinition",
    "Triggers",
    "Upkeep",
    "Usage",
    "WebhookDefinition",
    "Workspace",
    "body",
    "run",
    "step",
]
