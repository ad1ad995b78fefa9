import json
from itertools import permutations

import pytest
from jsonschema import Draft202012Validator

from stepwell.core.definition import StepKind
from stepwell.core.validation.draft import Draft
from stepwell.core.validation.step_reader import read_steps
from tests.server.api_support import Api
from tests.templates.author import built_in_catalog, problems
from tests.web.site import Site

PLUGIN = '''
from collections.abc import Callable
from enum import Enum

from pydantic import BaseModel, Field

import stepwell

class Tier(Enum):
    SMALL = "small"

class Tree(BaseModel):
    branches: list["Tree"] = []

class Ship(BaseModel):
    tier: Tier
    note: str | None = Field(None, title="A word", json_schema_extra={"x-widget": "multiline"})
    tree: Tree | None = None
    hook: Callable = print
    most: float = float("inf")

@stepwell.body("acme.shipRelease", config=Ship)
def ship(context):
    """Ships [it](shipping.md)."""

@stepwell.body("plain")
def plain(context): ...
'''


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("palette")
    (folder / "acme.py").write_text(PLUGIN)
    settings = {"teams": {"pair": {"members": ["one", "two"]}}, "notify": {"ops": "json://127.0.0.1/hush"}}
    with Site(folder, plugins=[str(folder / "acme.py")], **settings) as site:
        yield Api(site.cli, site.server)


@pytest.fixture(scope="module")
def palette(api):
    return api.get("/palette")


def keys_of(palette, body_key):
    return next((body["keys"] for body in palette["bodies"] if body["key"] == body_key), [])


def told_body(palette, step):
    """As the route's description tells a client to."""

    def fitting(rules):
        return [r["bodyKey"] for r in rules if r["key"] in step and r["value"] in (None, step[r["key"]])]

    named = [step["bodyKey"]] if "bodyKey" in step else []
    return [*fitting(palette["kindRules"]), *named, *fitting(palette["shorthandRules"]), None][0]


def test_every_entry_is_a_sound_step_once_its_required_keys_are_filled(palette):
    def filled(keys):
        if isinstance(keys, list):
            return [filled(each) for each in keys]
        return {key: filled(each) for key, each in keys.items()} if isinstance(keys, dict) else keys or "given"

    catalog = built_in_catalog()
    entries = [entry for entry in palette["entries"] if entry["bodyKey"] in (None, *catalog)]
    assert {entry["bodyKey"] for entry in entries} == {None, *catalog}
    assert len({entry["id"] for entry in entries}) == len(entries)
    # Two bodies read the others of these by default.
    inputs = [{"key": key, "type": "json"} for key in ("given", "space_id", "content", "consolidated_findings")]
    for entry in entries:
        step = {"id": entry["id"], **filled(entry["keys"])}
        assert entry["bodyKey"] in (None, told_body(palette, step))
        for key in keys_of(palette, entry["bodyKey"]):
            if key["isRequired"]:
                place = step.setdefault("extras", {}) if key["place"] == "extras" else step
                place.setdefault(key["name"], "{{given}}")
        found = problems({"inputs": inputs, "steps": [step]})
        # Whether a wait may outlast the workspace's limit is for the author to say.
        assert [each for each in found if not each.endswith("add extras.awaitApproval: true.")] == [], step


def test_an_entry_is_spelt_as_a_person_would(palette):
    keys = {entry["title"]: entry["keys"] for entry in palette["entries"]}
    assert list(keys)[:2] == ["Script", "Agent"]
    assert keys["Script"] == {"script": ""}
    assert keys["Team"] == {"teamId": "", "prompt": ""}
    assert keys["Switch"] == {"switch": ""}
    assert keys["Start"] == {"kind": "trigger"}
    assert keys["Approval gate"] == {"bodyKey": "human.gate"}


def test_the_rules_tell_the_body_that_validation_finds(palette):
    shorthands = [rule["key"] for rule in palette["shorthandRules"]]
    steps = [dict.fromkeys(keys, "x") for count in (0, 1, 2) for keys in permutations(shorthands, count)]
    steps += [step | {"bodyKey": "human.gate"} for step in steps]
    steps += [step | {"kind": kind.value} for step in steps for kind in StepKind]
    for step in steps:
        draft = Draft(built_in_catalog())
        read_steps(draft, {"steps": [{"id": "a", **step}]}, lambda *_: None)
        # Of two bodies that exclude each other, neither is the right one.
        if not any("Make them two steps" in problem.message for problem in draft.problems):
            assert told_body(palette, step) == draft.definition.steps[0].body_key, step


def test_a_plugin_is_listed_from_its_declaration_however_odd_its_keys(palette):
    entries = {entry["bodyKey"]: entry for entry in palette["entries"]}
    assert entries["acme.shipRelease"] == {
        "id": "ship_release",
        "title": "Ship release",
        "summary": "Ships it.",
        "category": "Acme",
        "bodyKey": "acme.shipRelease",
        "keys": {"bodyKey": "acme.shipRelease"},
    }
    keys = keys_of(palette, "acme.shipRelease")
    assert (keys[0]["place"], keys[0]["isRequired"]) == ("extras", True)
    assert {key["name"]: key["jsonSchema"] for key in keys} == {
        "tier": {"type": "string", "enum": ["small"]},
        "note": {"type": "string", "title": "A word", "x-widget": "multiline"},
        "tree": {"type": "object", "properties": {"branches": {"type": "array", "items": {}, "default": []}}},
        "hook": {},
        "most": {"type": "number", "default": None},
    }
    assert (entries["plain"]["category"], keys_of(palette, "plain")) == ("Plugins", None)


def test_odd_keys_do_not_cost_the_workspace_its_template_schema(api):
    assert "hook" in api.get("/schema")["$defs"]["Ship"]["properties"]


def test_each_built_in_has_a_title_and_says_what_each_key_is(palette):
    for key, body in built_in_catalog().items():
        assert body.title, key
        for each in keys_of(palette, key):
            Draft202012Validator.check_schema(each["jsonSchema"])
            assert each["jsonSchema"]["description"], (key, each["name"])


def test_the_choices_are_names_and_nothing_more(palette):
    choices = palette["choices"]
    assert (choices["teams"], choices["notify"]) == (["pair"], ["ops"])
    assert {"default", "one", "qa"} < set(choices["agents"])
    assert "hush" not in json.dumps(palette)
