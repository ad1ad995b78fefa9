"""A template, as its file spells it."""

from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, model_validator
from pydantic.alias_generators import to_camel

from stepwell.core import limits
from stepwell.core.durations import parse_duration
from stepwell.core.reducers import StateReducer
from stepwell.core.values import Json

DEFAULT_QUEUE = "default"
QUEUE_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"


class Model(BaseModel):
    """Base of everything that is read from a file: camelCase keys, no unknown ones, no later change."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        extra="forbid",
        frozen=True,
        defer_build=True,
    )


def _listed(value: object) -> object:
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


Names = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=str | list[str])]
"""A list of names, where a single one needs no brackets."""

Count = Annotated[int, Field(strict=True, ge=1, le=2**31 - 1)]
Milliseconds = Annotated[int, Field(strict=True, ge=0, le=limits.LONGEST_WAIT_MS)]


def _a_duration(text: str) -> str:
    parse_duration(text)
    return text


Duration = Annotated[str, AfterValidator(_a_duration)]

MOST_DOLLARS = 1_000_000_000
Dollars = Annotated[float, Field(strict=True, ge=0, le=MOST_DOLLARS, allow_inf_nan=False)]


class StepKind(StrEnum):
    """When a step runs. What it does is its body's business."""

    TRIGGER = "trigger"
    LISTEN = "listen"
    ROUTER = "router"
    FOR_EACH = "forEach"
    JOIN = "join"
    TERMINAL = "terminal"


class StepRetryPolicy(Model):
    """How often a failing body is tried, and how long the engine waits in between."""

    max_attempts: Count = Field(default=3, description="Counts the first attempt.")
    backoff: Literal["exponential", "linear"] = "exponential"
    initial_delay_ms: Milliseconds = 1000

    def delay_ms(self, failures: int) -> int:
        """The wait after the given number of failed attempts."""
        factor = failures if self.backoff == "linear" else 1 << min(failures - 1, 64)
        return min(self.initial_delay_ms * factor, limits.LONGEST_WAIT_MS)


class InputDefinition(Model):
    """A value that whoever starts a run can give."""

    key: str = Field(pattern=r"^\w[\w-]*$")
    type: Literal["text", "multiline", "number", "boolean", "select", "repo", "json"] = "text"
    required: StrictBool = False
    default: Json = Field(default=None, description="Applies only when the input is absent.")
    options: list[str] = Field(default=[], description="The choices of a select.")
    label: str | None = None
    help_text: str | None = None
    placeholder: str | None = None


class WebhookDefinition(Model):
    """A signed webhook. Its token is also the secret, unless another is named."""

    """The settings of a webhook trigger."""

    secret_env: str | None = Field(default=None, description="The environment variable that holds the HMAC secret.")


class TriggerDefinition(Model):
    """One way in which a template starts."""

    event: str | None = Field(default=None, description="`manual`, or a domain event.")
    schedule: str | None = Field(default=None, description="Five-field cron, or `every:SECONDS`.")
    webhook: WebhookDefinition | None = None
    timezone: str = "UTC"
    missed: Literal["once", "skip"] = "once"
    match: dict[str, Json] = Field(
        default={}, description="For each payload key or dotted path, the values it may have."
    )
    inputs: dict[str, Json] = Field(default={}, description="Payload keys to add, from placeholders.")

    @model_validator(mode="before")
    @classmethod
    def _expand_short_forms(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {"webhook": {}} if value == "webhook" else {"event": value}
        if isinstance(value, dict) and "webhook" in value and (value["webhook"] is None or value["webhook"] is True):
            return {**value, "webhook": {}}
        return value

    @model_validator(mode="after")
    def _names_one_source(self) -> Self:
        if sum(source is not None for source in (self.event, self.schedule, self.webhook)) != 1:
            raise ValueError("needs exactly one of event, schedule and webhook")
        return self

    @property
    def event_type(self) -> str:
        if self.event is not None:
            return self.event
        return "webhook" if self.schedule is None else "schedule"


class Repeat(Model):
    """Runs a step again and again. Each round is stored by itself."""

    until: str = Field(description="An expression. It sees the round's output under the step's `outputKey`.")
    max: Annotated[Count, Field(le=limits.ROUNDS)] = Field(description="With this many rounds, the step fails.")
    index_key: str = Field(default="iteration", pattern=r"^\w[\w-]*$", description="Counts the rounds from 0.")
    previous_key: str = Field(default="previous", pattern=r"^\w[\w-]*$", description="The last round's output.")


class Concurrency(Model):
    """Bounds a template's unfinished runs. Child runs do not count."""

    limit: Count = Field(default=1, description="How many runs with one key may be unfinished at once.")
    key: str = Field(default="", description="Placeholders of the run's inputs. Default: one key for all runs.")
    on_limit: Literal["queue", "skip", "cancel"] = Field(
        default="queue", description="A further run waits its turn, is not started, or replaces the oldest."
    )


class StepDefinition(Model):
    """One step. Keys beyond these belong to its body, which declares them."""

    model_config = ConfigDict(extra="allow")

    id: str = Field(pattern=r"^[\w$-]+$", max_length=200, description="Letters, digits, `_` and `-`.")
    after: Names = Field(
        default_factory=list, description="Incoming edges: `step` or `step.route`. Omitted: after the start."
    )
    kind: StepKind | None = Field(
        default=None, description="When the step runs. Follows from its other keys by default."
    )
    body_key: str | None = Field(
        default=None, description="What the step does. Follows from its other keys by default."
    )
    when: str | None = Field(default=None, description="An expression. If it is false, this step alone is skipped.")
    output_key: str | None = Field(default=None, min_length=1, description="Default: the step's id. `null` discards.")
    reducer: StateReducer = Field(default=StateReducer.OVERRIDE, description="How the output meets earlier writes.")
    output_schema: dict[str, Json] | None = Field(
        default=None, description="JSON Schema that the output must meet.", examples=[{"type": "string"}]
    )
    retry_policy: StepRetryPolicy | None = Field(default=None, examples=[{"maxAttempts": 3}])
    continue_on_fail: StrictBool = Field(default=False, description="Record a failure in the state and go on.")
    timeout_ms: Annotated[Milliseconds, Field(ge=1)] | None = Field(
        default=None, description="For each attempt.", examples=[30_000]
    )
    label: str | None = None
    input_keys: Names = Field(default_factory=list, description="The keys that a child run gets as its payload.")
    cwd: str | None = Field(default=None, description="The working folder, relative to the workspace.")
    queue: str | None = Field(
        default=None, pattern=QUEUE_NAME, description="On a [cluster](cluster.md), the workers that may take it."
    )
    for_each: str | None = Field(default=None, description="Names the list whose items the body runs on.")
    item_key: str = Field(default="item", pattern=r"^\w[\w-]*$", description="The placeholder that holds the item.")
    concurrency: Count = Field(default=8, description="How many items run at once.")
    repeat: Repeat | None = Field(default=None, examples=[{"until": "tests == 'ok'", "max": 3}])
    steps: "list[StepDefinition] | None" = Field(default=None, description="Makes it a group, whose steps these are.")
    even_if_skipped: StrictBool = Field(default=False, description="Run this join even if all its edges are dead.")
    extras: dict[str, Json] = Field(
        default_factory=dict, description="Further keys for the body and the engine.", examples=[{"idempotent": False}]
    )

    @property
    def body_keys(self) -> dict[str, Json]:
        return self.__pydantic_extra__ or {}

    @property
    def written_key(self) -> str | None:
        """The state key that the output goes to, if it is kept."""
        return self.output_key if "output_key" in self.__pydantic_fields_set__ else self.id

    @property
    def is_idempotent(self) -> bool:
        return self.extras.get("idempotent") is not False

    @property
    def awaits_approval(self) -> bool:
        return self.extras.get("awaitApproval") is True

    @property
    def edges(self) -> list[tuple[str, str | None]]:
        """Each entry of `after`, as a source step and a route."""
        return [(source, route if dot else None) for source, dot, route in (e.partition(".") for e in self.after)]


class PipelineDefinition(Model):
    """A template: a declarative graph of steps."""

    id: str = Field(default="pipeline", min_length=1, max_length=200, description="Default: the file's name.")
    name: str | None = None
    description: str | None = None
    is_enabled: StrictBool = Field(default=True, description="A disabled template starts no run.")
    budget_usd: Dollars | None = Field(default=None, description="The most that one run may spend.", examples=[2.5])
    inputs: list[InputDefinition] = Field(default=[], examples=[[{"key": "base", "default": "main"}]])
    triggers: list[TriggerDefinition] = Field(
        default_factory=lambda: [TriggerDefinition(event="manual")], examples=[["manual"]]
    )
    concurrency: Concurrency | None = Field(
        default=None, description="Bounds its unfinished runs.", examples=[{"limit": 1, "onLimit": "queue"}]
    )
    steps: list[StepDefinition]
    finally_: list[StepDefinition] = Field(
        default=[], validation_alias="finally", serialization_alias="finally", description="Run however the run ends."
    )

    def to_json(self) -> dict[str, Json]:
        """The definition as a template file would hold it."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)
