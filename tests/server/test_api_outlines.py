import json
import textwrap

import pytest

from tests.server.api_support import segment, served
from tests.support.cli import REPOSITORY

EVERYTHING = """\
id: team/every thing
steps:
  - {id: start, kind: trigger}
  - id: list
    label: List the files
    script: |
      # A comment.
      echo a
      echo SECOND
  - {id: any, after: list, if: list != ""}
  - {id: each, after: any.true, forEach: list, when: list != "x", set: "{{item}}", continueOnFail: true}
  - {id: ask, after: each, bodyKey: human.gate}
  - {id: call, after: ask, bodyKey: flow.callPipeline, extras: {templateId: other, idempotent: false}}
  - id: loop
    after: [ask.rejected]
    repeat: {until: "true", max: 3}
    steps:
      - {id: edit, set: 1}
      - {id: test, after: edit, switch: edit}
finally:
  - {id: tidy, set: 1}
"""


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with served(tmp_path_factory.mktemp("api")) as api:
        yield api


def outline(api, text, **fields):
    return api.post("/outline", {"source": textwrap.dedent(text), **fields})


def ids(graph):
    return [step["id"] for step in graph["steps"]]


def edges(graph):
    return [tuple(edge.values()) for edge in graph["edges"]]


def test_an_outline_tells_what_each_step_and_edge_is(api):
    found = outline(api, EVERYTHING)
    steps = {step["id"]: step for step in found["steps"]}
    assert steps["list"] == {
        "id": "list",
        "kind": "listen",
        "bodyKey": "pipeline.bashScript",
        "label": "List the files",
        "summary": "echo a",
        "forEach": None,
        "repeat": None,
        "when": None,
        "routes": [],
        "calledTemplateId": None,
        "isFinally": False,
        "isIdempotent": True,
        "continueOnFail": False,
        "line": 4,
        "group": None,
    }
    assert (steps["any"]["kind"], steps["any"]["routes"]) == ("router", ["true", "false"])
    assert [steps["each"][key] for key in ("forEach", "when", "continueOnFail")] == ["list", 'list != "x"', True]
    assert (steps["call"]["calledTemplateId"], steps["call"]["isIdempotent"]) == ("other", False)
    assert edges(found) == [
        ("start", "list", None, None),
        ("list", "any", None, "list"),
        ("any", "each", "true", "any.true"),
        ("each", "ask", None, "each"),
        ("ask", "call", "approved", "ask"),
        ("ask", "loop", "rejected", "ask.rejected"),
    ]
    loop, closing = steps["loop"], steps["finally"]
    assert (loop["repeat"], edges(loop["group"])) == ({"until": "true", "max": 3}, [("edit", "test", None, "edit")])
    assert [(step["line"], step["routes"]) for step in loop["group"]["steps"]] == [(18, []), (19, None)]
    assert (closing["isFinally"], closing["line"], ids(closing["group"])) == (True, 20, ["tidy"])

    api.apply(EVERYTHING)
    assert api.get(f"/templates/{segment('team/every thing')}/outline") == found
    api.get("/templates/none/outline", expect=404)


def test_a_run_keeps_the_outline_that_it_ran_and_shows_the_steps_in_its_groups(api):
    api.apply("""
        id: kept
        steps:
          - id: loop
            repeat: {until: iteration == 1, max: 3}
            steps:
              - {id: inner, steps: [{id: deep, set: 1}]}
              - {id: never, when: "false", set: 1}
          - {id: list, set: [1]}
          - {id: fan, after: list, forEach: list, steps: [{id: one, set: 1}]}
        finally: [{id: tidy, set: 1}]
    """)
    run = api.server.ended(api.post("/runs", {"templateId": "kept"}, expect=201)["id"])
    api.apply("{id: kept, steps: [{id: other, set: 1}]}")
    found = api.get(f"/runs/{run['id']}/outline")
    assert (ids(found), found["runId"]) == (["loop", "list", "fan", "finally"], run["id"])
    assert ids(api.get("/templates/kept/outline")) == ["other"]

    members = {each["path"]: each for each in api.get(f"/runs/{run['id']}/members")["items"]}
    assert {path: each["status"] for path, each in members.items()} == {
        "loop[1]/inner": "completed",
        "loop[1]/inner/deep": "completed",
        "loop[1]/never": "skipped",
        "finally/tidy": "completed",
    }
    assert members["loop[1]/never"]["reason"] == "its when is false"  # By this the page knows that its edges are live.
    assert ids(api.get(f"/runs/{members['loop[1]/inner']['childRunId']}/outline")) == ["deep"]
    assert ids(api.get(f"/runs/{api.run('steps: [{id: unstored, set: 1}]')['id']}/outline")) == ["unstored"]
    api.get("/runs/none/outline", expect=404)
    api.get("/runs/none/members", expect=404)


@pytest.mark.parametrize(
    ("text", "steps", "pairs"),
    [
        ("", [], []),
        ("steps: 3", [], []),
        ("steps: [{id: a}, {id: b, after: [a, a, nothing]}]", ["a", "b"], ["a b"]),
        ("steps: [{id: a, after: [a, b]}, {id: b, after: a.}]", ["a", "b"], ["a a", "b a", "a b"]),
        ("steps: [{id: a, scrpt: x}, {after: a}, 7]", ["a", "$1", "$2"], ["a $1"]),
        ("steps: [{id: a}, {id: a}, {id: b, after: [a, {}]}]", ["a", "a 1", "b"], ["a b"]),
        ("steps: [{id: my step}, {id: b, after: my step, repeat: {}}]", ["my step", "b"], ["my step b"]),
        ("steps: [{id: finally, kind: [], steps: 1}]\nfinally: [{id: a}]", ["finally"], []),
        ("budgetUsd: x\nsteps: [{id: 1}, {id: 2, after: 1, bodyKey: no.such}]", ["1", "2"], ["1 2"]),
    ],
)
def test_a_text_with_errors_gives_what_can_be_told(api, text, steps, pairs):
    found = outline(api, text)
    assert (ids(found), [" ".join(edge[:2]) for edge in edges(found)], found["problem"]) == (steps, pairs, None)


def test_a_text_that_cannot_be_read_is_told_apart(api):
    broken = outline(api, "steps:\n  - id: a\n   script: [")
    assert (broken["steps"], broken["problem"]["line"]) == ([], 3)
    assert "not valid JSON" in outline(api, "steps: []", file="a.json")["problem"]["message"]
    assert "limit of 50,000" in outline(api, json.dumps({"steps": [1] * 50_001}))["problem"]["message"]


def test_an_outline_stays_small_whatever_the_steps_hold(api):
    long = "word " * 20_000
    step = {"id": "a", "label": long, "prompt": long, "when": long, "repeat": {"until": long, "max": 2}}
    assert len(json.dumps(outline(api, json.dumps({"steps": [step]})))) < 1000


def test_an_export_and_a_text_as_windows_saves_it_are_outlined(api):
    export = (REPOSITORY / "examples/control-center-export.json").read_text()
    assert ids(outline(api, export, file="a.json")) == [step["id"] for step in json.loads(export)["steps"]]
    assert outline(api, "\ufeff" + EVERYTHING.replace("\n", "\r\n")) == outline(api, EVERYTHING)
