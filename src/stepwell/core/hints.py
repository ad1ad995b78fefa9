"""What a form needs to know of a key beyond its type. Each is a `json_schema_extra`, which validation ignores."""

from collections.abc import Sequence

from stepwell.core.values import Json

MULTILINE: dict[str, Json] = {"x-widget": "multiline"}
CODE: dict[str, Json] = {"x-widget": "code"}
EXPRESSION: dict[str, Json] = {"x-widget": "expression"}
DURATION: dict[str, Json] = {"x-widget": "duration"}
MILLISECONDS: dict[str, Json] = {"x-widget": "milliseconds"}
YAML: dict[str, Json] = {"x-widget": "yaml"}
"""For a value that is seldom built by hand, such as another step's output."""

RARE: dict[str, Json] = {"x-rare": True}

AGENT: dict[str, Json] = {"x-choices": "agents"}
TEAM: dict[str, Json] = {"x-choices": "teams"}
NOTIFY_TARGET: dict[str, Json] = {"x-choices": "notify"}
TEMPLATE: dict[str, Json] = {"x-choices": "templates"}
REPO: dict[str, Json] = {"x-choices": "repos"}


def variant(schema: dict[str, Json], title: str, keys: Sequence[str]) -> dict[str, Json]:
    """One form of a map that has several: some of its keys, of which the first tells it from the others."""
    properties = {key: schema["properties"][key] for key in keys}
    return {
        "title": title,
        "type": "object",
        "properties": properties,
        "required": [keys[0]],
        "additionalProperties": False,
    }
