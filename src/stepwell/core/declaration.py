"""What a body says about itself. Validation, the JSON Schema, the reference and the editor all read this."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from pydantic import BaseModel

from stepwell.core.definition import StepDefinition, StepKind
from stepwell.core.errors import Location, Problem
from stepwell.core.values import Json

TRIGGER_BODY = "pipeline.trigger"
ENGINE_EXTRAS = ("idempotent", "awaitApproval", "eventType")
BODY_OF_KIND = {StepKind.TRIGGER: TRIGGER_BODY, StepKind.TERMINAL: None}
"""The kinds that settle a step's body, whatever its other keys."""
FLOW = "Flow"


@dataclass(frozen=True)
class BodyDeclaration:
    key: str
    description: str = ""
    config: type[BaseModel] | None = None
    """The keys that the body takes. With none declared, it gets all of `extras`."""
    step_keys: tuple[str, ...] = ()
    """The keys of `config` that stand on the step itself. The rest stand in `extras`."""
    implied_by: tuple[str, ...] = ()
    """Step keys that pick this body when no `bodyKey` is given."""
    implied_kind: StepKind = StepKind.LISTEN
    verbatim: tuple[str, ...] = ()
    """Keys whose placeholders the body renders itself."""
    expressions: tuple[str, ...] = ()
    """Keys that hold an expression."""
    routes: Callable[[StepDefinition], Collection[str] | None] | None = None
    """Set if the body chooses routes. Gives those that a step can take, or `None` if any is possible."""
    plain_route: str | None = None
    """The route that a plain edge stands for, except into a router. A forEach takes it only if every item did."""
    names: Callable[[StepDefinition], Iterable[tuple[Location, str]]] | None = None
    """The state keys that a step names without braces, each with its place in the step."""
    check: Callable[[StepDefinition], Iterable[Problem]] | None = None
    """Further validation of a step whose keys have the right types. Locations are relative to the step."""
    title: str = ""
    """Its name in the editor. Default: the end of its key, in words."""
    category: str = ""
    """Where the editor lists it. Default: by the start of its key."""
    uses: tuple[str, ...] = ()
    """Those of every step's keys that the editor shows with the body's own."""

    @cached_property
    def extras_keys(self) -> tuple[str, ...]:
        fields = self.config.model_fields if self.config else {}
        keys = (field.alias or name for name, field in fields.items())
        return tuple(key for key in keys if key not in self.step_keys)

    def extras_of(self, step: StepDefinition) -> dict[str, Json]:
        if self.config is None:
            return step.extras
        return {key: step.extras[key] for key in self.extras_keys if key in step.extras}

    def config_of(self, step: StepDefinition) -> dict[str, Json]:
        """The values that a step gives this body, unrendered."""
        return self.extras_of(step) | {key: value for key, value in step.body_keys.items() if key in self.step_keys}

    def locate(self, location: Location) -> Location:
        """Turns a location in the config into one in the step."""
        return location if not location or location[0] in self.step_keys else ("extras", *location)


Catalog: TypeAlias = Mapping[str, BodyDeclaration]
