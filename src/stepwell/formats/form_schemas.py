"""JSON Schemas as a form wants them: whole in themselves, with no reference and no branch for null."""

import re

from pydantic import BaseModel

from stepwell.core import hints
from stepwell.core.declaration import Catalog
from stepwell.core.definition import PipelineDefinition, StepDefinition, TriggerDefinition
from stepwell.core.values import Json
from stepwell.formats.json_schema import ENGINE_EXTRAS_SCHEMAS, LenientGenerator
from stepwell.triggers.events import DOMAIN_EVENTS

_LINK = re.compile(r"\[([^\[\]]+)\]\([^()\s]+\)")

# By the keys that lead to each, through lists too.
_STEP_HINTS: dict[str, dict[str, Json]] = {
    "label": {"description": "Its name in the graph."},
    "when": {"title": "Only when", **hints.EXPRESSION},
    "forEach": hints.EXPRESSION,
    "concurrency": {"title": "Items at once", "description": ""},
    "repeat": {"description": "Runs the step again and again."},
    "repeat.until": hints.EXPRESSION,
    "repeat.max": {"title": "Most rounds"},
    "repeat.indexKey": hints.RARE,
    "repeat.previousKey": hints.RARE,
    "retryPolicy": {"description": "With none of these set, the step gets one attempt."},
    "retryPolicy.initialDelayMs": {"title": "First delay", **hints.MILLISECONDS},
    "timeoutMs": {"title": "Timeout", **hints.MILLISECONDS},
    "outputKey": {"description": "Default: the step's id.", "x-null": "Discard the output"},
    "outputSchema": hints.YAML,
    "cwd": {"title": "Working folder", "description": "Relative to the workspace."},
    "queue": {"description": "On a cluster, the workers that may take it."},
    "bodyKey": {"title": "Body"},
}
_TEMPLATE_HINTS: dict[str, dict[str, Json]] = {
    "id": {"default": "", "x-widget": "name"},
    "description": hints.MULTILINE,
    "isEnabled": {"title": "Enabled"},
    "budgetUsd": {"title": "Budget in dollars"},
    "inputs": {"description": "Values that whoever starts a run can give."},
    **{f"inputs.{key}": hints.RARE for key in ("options", "label", "helpText", "placeholder")},
    "triggers": {"description": "With none, it starts by hand."},
    "triggers.event": {"enum": ["manual", *DOMAIN_EVENTS], "description": ""},
    "triggers.schedule": hints.EXPRESSION,
    "triggers.webhook": {"description": "Its token is also the secret, unless another is named."},
    **{f"triggers.{key}": hints.RARE for key in ("missed", "match", "inputs")},
}


class _Generator(LenientGenerator):
    def field_title_should_be_set(self, schema: object) -> bool:
        """Pydantic's own spell `okExitCodes` as "Okexitcodes"."""
        return False


def form_schema(model: type[BaseModel]) -> dict[str, Json]:
    schema = model.model_json_schema(schema_generator=_Generator)
    return _whole(schema, schema.pop("$defs", {}), ())


def step_form_schema(catalog: Catalog) -> dict[str, Json]:
    """The keys that any step takes."""
    schema = _hinted(form_schema(StepDefinition), _STEP_HINTS)
    schema["properties"]["bodyKey"]["enum"] = list(catalog)
    schema["properties"]["extras"]["properties"] = ENGINE_EXTRAS_SCHEMAS
    return schema


def template_form_schema() -> dict[str, Json]:
    """The keys of a template, with nothing said of what its lists of steps hold."""
    schema = _hinted(form_schema(PipelineDefinition), _TEMPLATE_HINTS)
    keys = schema["properties"]
    keys["steps"] = keys["finally"] = {"type": "array"}
    trigger = keys["triggers"]["items"]
    short = {name: TriggerDefinition.model_validate(name) for name in ("webhook", *DOMAIN_EVENTS)}
    keys["triggers"]["items"] = {
        "anyOf": [
            {"title": "By hand", "const": "manual"},
            hints.variant(trigger, "On a schedule", ("schedule", "timezone", "missed", "inputs"))
            | {"examples": [{"schedule": "0 9 * * MON-FRI"}]},
            hints.variant(trigger, "On an event", ("event", "match", "inputs")),
            hints.variant(trigger, "From a webhook", ("webhook", "match", "inputs")) | {"examples": ["webhook"]},
        ],
        "x-short": {name: each.model_dump(by_alias=True, exclude_unset=True) for name, each in short.items()},
    }
    return schema


def without_links(markdown: str) -> str:
    """They lead to pages of the manual, which a form cannot open."""
    return _LINK.sub(r"\1", markdown)


def _hinted(schema: dict[str, Json], hints_by_path: dict[str, dict[str, Json]]) -> dict[str, Json]:
    for path, added in hints_by_path.items():
        part = schema
        for key in path.split("."):
            part = part.get("items", part)["properties"][key]
        part |= added
    return schema


def _whole(schema: Json, definitions: dict[str, Json], entered: tuple[str, ...]) -> dict[str, Json]:
    """A model within itself becomes any value."""
    if not isinstance(schema, dict):
        return {}
    own = dict(schema)
    if name := own.pop("$ref", "").rpartition("/")[2]:
        target = {} if name in entered else _whole(definitions.get(name), definitions, (*entered, name))
        return target | _whole(own, definitions, entered)
    for key in ("items", "additionalProperties"):
        if isinstance(own.get(key), dict):
            own[key] = _whole(own[key], definitions, entered)
    if "properties" in own:
        own["properties"] = {
            key: _as_a_key(_whole(each, definitions, entered), each) for key, each in own["properties"].items()
        }
    if "description" in own:
        own["description"] = without_links(own["description"])
    if own.get("default", ...) is None:
        del own["default"]
    own.pop("discriminator", None)
    forms = [*own.pop("anyOf", ()), *own.pop("oneOf", ())]
    forms = [_whole(each, definitions, entered) for each in forms if each != {"type": "null"}]
    return forms[0] | own if len(forms) == 1 else own | ({"anyOf": forms} if forms else {})


def _as_a_key(whole: dict[str, Json], declared: Json) -> dict[str, Json]:
    """A key is not named after its type's class."""
    return {key: value for key, value in whole.items() if key != "title" or "title" in declared}
