"""The JSON Schema of a template file, for editors."""

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from stepwell.core.declaration import BodyDeclaration, Catalog
from stepwell.core.definition import PipelineDefinition
from stepwell.core.values import Json
from stepwell.triggers.events import DOMAIN_EVENTS

_ANY_SCALAR = ["string", "number", "boolean"]
_MEMBERS = ("items", "additionalProperties")
ENGINE_EXTRAS_SCHEMAS = {
    "idempotent": {"type": "boolean", "description": "If false, the step never runs again by itself after a crash."},
    "awaitApproval": {"type": "boolean", "description": "Exempts the step from suspendedStepTimeout."},
    "eventType": {
        "enum": ["manual", "schedule", "webhook", *DOMAIN_EVENTS],
        "description": "On a trigger step: the event for which a run starts here.",
    },
}


class LenientGenerator(GenerateJsonSchema):
    """A plugin's key that JSON Schema cannot describe takes any value, and costs no other key its schema."""

    def handle_invalid_for_json_schema(self, schema: object, error_info: str) -> dict[str, Json]:
        return {}

    def emit_warning(self, kind: str, detail: str) -> None:
        pass


def template_schema(catalog: Catalog) -> dict[str, Json]:
    configs = {body.key: body.config for body in catalog.values() if body.config is not None}
    models: list[type[BaseModel]] = [PipelineDefinition, *configs.values()]
    references, schema = models_json_schema(
        [(model, "validation") for model in models], schema_generator=LenientGenerator
    )
    definitions = schema["$defs"]
    _let_text_be_any_scalar(definitions)
    step = definitions["StepDefinition"]
    step["additionalProperties"] = False
    step["properties"]["extras"]["properties"] = ENGINE_EXTRAS_SCHEMAS
    step["properties"]["bodyKey"]["examples"] = list(catalog)
    step["allOf"] = []
    for key, config in configs.items():
        declared = definitions[references[config, "validation"]["$ref"].rpartition("/")[2]]
        _add_body(step, catalog[key], declared)
    trigger = definitions["TriggerDefinition"]
    trigger["properties"]["webhook"]["anyOf"].append({"const": True})
    definitions["TriggerDefinition"] = {"anyOf": [{"enum": ["manual", "webhook", *DOMAIN_EVENTS]}, trigger]}
    root = definitions.pop("PipelineDefinition")
    root["properties"]["steps"]["minItems"] = 1
    root["properties"]["$schema"] = {"type": "string", "description": "For editors. Stepwell ignores it."}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": definitions}


def _add_body(step: dict[str, Json], body: BodyDeclaration, declared: dict[str, Json]) -> None:
    properties = {key: _or_placeholder(schema) for key, schema in declared.get("properties", {}).items()}
    step["properties"] |= {key: properties[key] for key in body.step_keys}
    extras = {
        "properties": {key: properties[key] for key in body.extras_keys},
        "required": [key for key in declared.get("required", ()) if key in body.extras_keys],
    }
    named = {"properties": {"bodyKey": {"const": body.key}}, "required": ["bodyKey"]}
    step["allOf"].append({"if": named, "then": {"properties": {"extras": extras}}})


def _or_placeholder(schema: dict[str, Json]) -> dict[str, Json]:
    described = {"description": schema["description"]} if "description" in schema else {}
    if schema.get("type") == _ANY_SCALAR:
        # A blank is the empty text.
        return {**schema, "type": [*_ANY_SCALAR, "null"]}
    schema = schema | {key: _or_placeholder(schema[key]) for key in _MEMBERS if isinstance(schema.get(key), dict)}
    return {**described, "anyOf": [schema, {"type": "string", "pattern": r"\{\{"}]}


def _let_text_be_any_scalar(schema: Json) -> None:
    """A text field keeps what was typed, so `script: true` is sound though an editor sees a boolean."""
    if isinstance(schema, dict):
        if schema.get("type") == "string" and "enum" not in schema:
            schema["type"] = _ANY_SCALAR
            # Editors' regular expressions know only ASCII letters.
            schema.pop("pattern", None)
        schema = list(schema.values())
    for member in schema if isinstance(schema, list) else ():
        _let_text_be_any_scalar(member)
