"""What the routes for plans take and answer."""

from typing import Annotated, Literal

from pydantic import Field

from stepwell.app.gates import LONGEST_REASON
from stepwell.core.definition import Count, Dollars
from stepwell.core.values import Json
from stepwell.domain.plans import PlanStatus, TaskStatus
from stepwell.domain.proposals import LONGEST_TEXT, MOST_TASKS
from stepwell.server.answers import Answer, Page, Time
from stepwell.server.requests import RequestBody, TemplateFile


class PlanGoal(RequestBody):
    goal: str = Field(max_length=LONGEST_TEXT, examples=["Find out why the build is slow"])
    agent: str = "planner"
    allow_chat: bool = False
    """Lets the agent propose roles that edit files and run commands."""
    repo: str | None = None
    """The roles work in a new worktree of it."""
    budget_usd: Dollars | None = None
    """The most that planning may spend, and that the plan may ask for."""


class PlanFile(TemplateFile):
    source: str
    """The plan as YAML."""
    file: str = Field(default="plan.yaml", min_length=1, max_length=1000)
    """Never opened. It gives the place in messages."""


class PlanApproval(RequestBody):
    revision: Count = 1
    """The revision that the person has read, which must be the newest."""
    tasks: Annotated[list[str], Field(min_length=1, max_length=MOST_TASKS)] | None = None
    """Default: all that are unapproved."""
    by: str = Field(default="api", min_length=1, max_length=200)
    """Who decided, as the caller says."""


class PlanRejection(PlanApproval):
    reason: str = Field(default="", max_length=LONGEST_REASON)


class PlanDecision(Answer):
    by: str
    at: Time
    reason: str


class PlanRole(Answer):
    id: str
    agent: str
    mode: Literal["review", "chat"]
    """Only `chat` may edit files and run commands."""
    instructions: str


class PlanSynthesis(Answer):
    role: str
    instructions: str


class PlanTask(PlanSynthesis):
    id: str
    title: str
    depends_on: list[str]
    status: TaskStatus
    decision: PlanDecision | None
    ticket: str | None
    is_kept: bool
    """It was done under an earlier revision, and is not run again."""
    held_back_by: list[str]
    """For an approved task, the unapproved ones that it depends on."""


class Plan(Answer):
    id: str
    revision: int
    status: PlanStatus
    goal: str
    budget_usd: float | None
    repo: str | None
    """The roles work in a new worktree of it, or else in the workspace's folder."""
    roles: list[PlanRole]
    tasks: list[PlanTask]
    synthesis: PlanSynthesis
    problems: list[str]
    """Why it is invalid."""
    proposed_by: str | None
    """The run in which an agent proposed it."""
    decision: PlanDecision | None
    """The approval that started it, or its rejection."""
    run_id: str | None
    ticket: str | None
    """The parent of its tasks' tickets, which receives the result."""
    created_at: Time


class PlanPage(Page):
    items: list[Plan]


class PlanSource(Answer):
    source: str


class PlanTemplate(Answer):
    definition: dict[str, Json]
