"""The bodies that the API takes. An unknown key or a wrong type is refused, never guessed at."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from stepwell.app.gates import LONGEST_REASON
from stepwell.app.templates import StoredId, TemplateText
from stepwell.core.definition import Dollars
from stepwell.core.values import Json

_EXAMPLE = "id: greet\nsteps:\n  - {id: hello, script: echo hello}\n"
_NO_NUL = r"^[^\x00]*$"


class RequestBody(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", strict=True, use_attribute_docstrings=True)


class Caused(RequestBody):
    cause: str | None = Field(default=None, max_length=200, pattern=_NO_NUL)
    """From within a step, its run's id, so that runs which keep starting each other are stopped."""


class TemplateFile(RequestBody):
    source: str = Field(examples=[_EXAMPLE])
    """The template's text."""
    file: str = Field(default="pipeline.yaml", min_length=1, max_length=1000, pattern=_NO_NUL)
    """Never opened. It gives the default id and the place in messages, and `.json` marks the text as JSON."""

    def as_source(self) -> TemplateText:
        return TemplateText(self.source, self.file)


class TemplateFiles(RequestBody):
    templates: list[TemplateFile] = Field(min_length=1, max_length=1000)


class Reseed(RequestBody):
    restore: list[str] = Field(default_factory=list, max_length=1000)
    """Built-in templates to replace although they were edited."""


class Start(RequestBody):
    """Takes exactly one of `templateId` and `template`."""

    template_id: str | None = Field(default=None, pattern=_NO_NUL)
    """A stored template."""
    template: TemplateFile | None = None
    """A text, which is stored with this run alone."""
    inputs: dict[str, Json] = Field(default_factory=dict)
    event_type: str = "manual"
    """Picks one of several starts."""
    budget_usd: Dollars | None = None
    """Takes the place of the template's."""

    @model_validator(mode="after")
    def _names_one_template(self) -> Self:
        if (self.template_id is None) == (self.template is None):
            raise ValueError("give exactly one of templateId and template")
        return self

    def as_source(self) -> TemplateText | StoredId:
        return self.template.as_source() if self.template else StoredId(self.template_id or "")


class Fork(RequestBody):
    """Takes at least one of `from`, `set`, `template`, `templateId` and `failed`."""

    from_step: str | None = Field(default=None, alias="from", max_length=10_000, pattern=_NO_NUL, examples=["hello"])
    """A step path."""
    values: dict[str, Json] = Field(default_factory=dict, alias="set")
    """Other values for inputs and state keys."""
    template: TemplateFile | None = None
    template_id: str | None = Field(default=None, pattern=_NO_NUL)
    """A stored template, in place of `template`."""
    failed: bool = False
    """Runs the steps and items again that failed."""
    yes: bool = False
    """Allows a step that is not idempotent to be repeated."""
    budget_usd: Dollars | None = None

    @model_validator(mode="after")
    def _names_one_template_at_most(self) -> Self:
        if self.template_id is not None and self.template is not None:
            raise ValueError("give only one of templateId and template")
        return self

    def changes(self) -> dict[str, Any]:
        stored = None if self.template_id is None else StoredId(self.template_id)
        template = self.template.as_source() if self.template else stored
        return {"from_step": self.from_step, "values": self.values, "template": template, "failed": self.failed}


class Resume(RequestBody):
    budget_usd: Dollars | None = None
    """The most that the run may spend in all. With it, a run that another process drives is not refused."""


class GateAnswer(RequestBody):
    step: str = Field(max_length=10_000, examples=["ship"])
    """The gate's step path."""
    reason: str = Field(default="", max_length=LONGEST_REASON)
    by: str = Field(default="api", min_length=1, max_length=200)
    """Who decided, as the caller says."""


class Cancel(RequestBody):
    force: bool = False
    """Also stops a step that is not idempotent."""


class Wake(RequestBody):
    event: str = Field(min_length=1, max_length=1000, pattern=_NO_NUL)
    payload: Json = None


class TemplateSwitch(RequestBody):
    is_enabled: bool


class TriggerSwitch(RequestBody):
    enabled: bool


class Emit(Caused):
    event_type: str = Field(examples=["TicketCreated"])
    payload: dict[str, Json] = Field(default_factory=dict)


class Prune(RequestBody):
    """Takes `olderThan`, `keep` or both."""

    older_than: str | None = Field(default=None, examples=["30d"])
    keep: int | None = Field(default=None, ge=0, le=2**31)
    template_id: str | None = Field(default=None, pattern=_NO_NUL)
    dry_run: bool = False
