"""What the API answers. The fields are those of the command line's JSON."""

from collections.abc import Iterable
from typing import Annotated, Literal, Protocol, Self

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from stepwell.core.definition import InputDefinition
from stepwell.core.statuses import AttemptStatus, Status
from stepwell.core.values import Json
from stepwell.domain.triggers import Outcome

Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
RunStatus = Literal["pending", "running", "suspended", "completed", "failed", "cancelled"]


class _View(Protocol):
    def to_json(self) -> dict[str, Json]: ...


class Answer(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True, use_attribute_docstrings=True
    )

    @classmethod
    def of(cls, view: _View) -> Self:
        return cls.model_validate(view.to_json())

    @classmethod
    def each(cls, views: Iterable[_View]) -> list[Self]:
        return [cls.of(view) for view in views]


class Page(Answer):
    next_cursor: str | None
    """Null on the last page."""


class Problem(Answer):
    """One finding about a template or a request."""

    severity: Literal["error", "warning"]
    file: str | None
    line: int | None
    message: str


class ProblemDetails(Answer):
    """An error, by RFC 9457."""

    type: str
    title: str
    status: int
    detail: str
    problems: list[Problem]


class Tokens(Answer):
    input: int
    output: int


class Cost(Answer):
    cost_usd: float | None
    """Null if only unpriced calls were made."""
    unpriced_calls: int
    tokens: Tokens


class _Work(Cost):
    started_at: Time | None
    finished_at: Time | None


class Attempt(_Work):
    number: int
    status: AttemptStatus
    error: str | None


class Step(_Work):
    id: str
    status: Status
    attempts: int
    error: str | None
    reason: str | None
    route: str | None
    child_run_id: str | None


class DetailedStep(Step):
    input: dict[str, Json]
    output: Json
    attempt_history: list[Attempt]
    items: list["DetailedStep"]


class RunTrigger(Answer):
    event_type: str
    payload: dict[str, Json]


class RunProgress(_Work):
    """A run without its trigger, which never changes."""

    id: str
    template_id: str
    template_version: int
    status: RunStatus
    error: str | None
    reason: str | None
    parent_run_id: str | None
    warnings: list[str]


class RunSummary(RunProgress):
    trigger: RunTrigger


class Run(RunSummary):
    forked_from: str | None
    state: dict[str, Json]
    steps: list[Step]


class DetailedRun(RunSummary):
    forked_from: str | None
    state: dict[str, Json]
    steps: list[DetailedStep]


class Rerun(Answer):
    step: str
    reason: str


class ForkPreview(Answer):
    forked_from: str
    taken_over: list[str]
    runs_again: list[Rerun]
    not_idempotent: list[str]
    """To repeat these, the fork needs `yes`."""
    space_ids: list[str]


class RunPage(Page):
    items: list[RunSummary]


class Resumed(Answer):
    items: list[RunSummary]


class Woken(Answer):
    delivered: bool
    """False if the run has ended, or has had this event before."""


class LogPiece(Answer):
    step: str
    offset: int
    """Of its first byte, in that step's log."""
    text: str


class LogPage(Page):
    items: list[LogPiece]


class TemplateSummary(Answer):
    id: str
    name: str
    is_enabled: bool
    is_built_in: bool
    version: int
    description: str | None


class Template(TemplateSummary):
    source: str
    """The text as it was applied."""
    definition: dict[str, Json]
    """The same, parsed, with each step's `kind` and `bodyKey`. `getTemplateSchema` describes it."""


class TemplatePage(Page):
    items: list[TemplateSummary]


class Applied(Answer):
    items: list[TemplateSummary]
    problems: list[Problem]
    """Warnings."""


class Seeded(Answer):
    id: str
    outcome: Literal["added", "updated", "unchanged", "kept"]


class Reseeded(Answer):
    items: list[Seeded]


class Validation(Answer):
    valid: bool
    """Whether no problem is an error."""
    problems: list[Problem]


class Graph(Answer):
    mermaid: str


class Launchable(Answer):
    id: str
    name: str
    description: str | None
    inputs: list[InputDefinition]


class LauncherPage(Page):
    items: list[Launchable]


class Trigger(Answer):
    """Only a webhook has `token`, `url` and `secretEnv`. Only a schedule has the last four fields."""

    template_id: str
    event_type: str
    enabled: bool
    template_enabled: bool
    match: dict[str, Json]
    inputs: dict[str, Json]
    token: str | None = None
    url: str | None = None
    secret_env: str | None = None
    schedule: str | None = None
    timezone: str | None = None
    missed: Literal["once", "skip"] | None = None
    next_fire_at: Time | None = None


class TriggerPage(Page):
    items: list[Trigger]


class Slots(Answer):
    items: list[str]
    """ISO 8601, with the offset of the schedule's time zone."""


class Firing(Answer):
    id: int
    template_id: str
    event_type: str
    outcome: Outcome
    detail: str | None
    run_id: str | None
    dedupe_key: str | None
    fired_at: Time
    replayable: bool


class FiringPage(Page):
    items: list[Firing]


class Event(Answer):
    id: int
    event_type: str
    payload: dict[str, Json]
    published_at: Time
    handled_at: Time | None


class EventPage(Page):
    items: list[Event]


class Workspace(Answer):
    name: str


class Workspaces(Answer):
    items: list[Workspace]


class Pruned(Answer):
    run_ids: list[str]
    database_bytes_before: int
    database_bytes_after: int


class Finding(Answer):
    check: str
    status: Literal["ok", "warning", "error"]
    message: str


class Findings(Answer):
    items: list[Finding]


class Health(Answer):
    status: Literal["ok"]
