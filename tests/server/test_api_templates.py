import json

import pytest

from tests.server.api_support import segment, served
from tests.support.cli import wait_until


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with served(tmp_path_factory.mktemp("api")) as api:
        yield api


def template(template_id, **keys):
    return json.dumps({"id": template_id, "steps": [{"id": "a", "script": "echo hi"}], **keys})


@pytest.mark.parametrize("name", ["plain", "team/a.yaml", "a/graph", "50%2F", "é ?#&+", "validate"])
def test_a_template_with_any_id_is_stored_read_drawn_started_and_switched(api, name):
    path, source = f"/templates/{segment(name)}", f"# Kept.\n{template(name)}"
    summary = {"id": name, "name": name, "isEnabled": True, "isBuiltIn": False, "version": 1, "description": None}
    assert api.apply(source) == {"items": [summary], "problems": []}
    step = {"id": "a", "kind": "listen", "bodyKey": "pipeline.bashScript", "script": "echo hi"}
    assert api.get(path) == summary | {"source": source, "definition": {"id": name, "steps": [step]}}
    assert api.get(f"{path}/graph") == api.post("/graph", {"source": source})
    assert api.server.ended(api.post("/runs", {"templateId": name}, expect=201)["id"])["state"] == {"a": "hi"}
    assert api.call("PATCH", path, {"isEnabled": False}) == summary | {"isEnabled": False}
    api.post("/runs", {"templateId": name}, expect=409)


def test_apply_stores_all_or_none(api):
    files = [{"source": template("good")}, {"source": "steps:\n  - {id: a, after: b, script: ls}", "file": "bad.yaml"}]
    problems = api.post("/templates", {"templates": files}, expect=422)["problems"]
    assert [(each["severity"], each["file"], each["line"]) for each in problems] == [("error", "bad.yaml", 2)]
    api.get("/templates/good", expect=404)
    assert api.post("/validate", files[1]) == {"valid": False, "problems": problems}
    assert api.post("/validate", files[0]) == {"valid": True, "problems": []}


def test_lists_are_those_of_the_command_line(api):
    api.apply(template("all", triggers=["manual", "webhook", {"schedule": "@yearly"}]), template("other"))
    for path, command in (("/templates", ["templates"]), ("/triggers", ["triggers", "list"])):
        assert [item for page in api.pages(path, limit=1) for item in page] == api.cli(*command, "--json").json
    assert api.get("/schema") == api.cli("schema").json


def test_the_launcher_follows_the_manual_trigger(api):
    api.apply(template("form", description="Asks.", inputs=[{"key": "who", "helpText": "A name"}]))
    (form,) = [each for page in api.pages("/launcher", limit=1) for each in page if each["id"] == "form"]
    assert (form["description"], form["inputs"][0]["helpText"], form["inputs"][0]["type"]) == (
        "Asks.",
        "A name",
        "text",
    )
    listed = {each["id"]: each["description"] for each in api.get("/templates")["items"]}
    assert listed["form"] == api.get("/templates/form")["description"] == "Asks."
    assert api.call("PATCH", "/templates/form/triggers/manual", {"enabled": False})["enabled"] is False
    assert "form" not in [each["id"] for each in api.get("/launcher")["items"]]
    api.call("PATCH", "/templates/form/triggers/webhook", {"enabled": False}, expect=404)


def test_a_webhook_is_rotated_logged_and_replayed(api):
    api.apply(template("hook", triggers=["webhook"]))
    (old,) = api.get("/triggers", template="hook")["items"]
    token = api.post("/templates/hook/triggers/webhook/rotate")["token"]
    assert api.server.deliver(old["token"]).status_code == 404
    first = api.server.deliver(token, b'{"n": 1}').json()["runId"]
    api.server.deliver(token, secret="wrong")
    (rejected,), (started,) = api.pages("/firings", template="hook", limit=1)
    assert (rejected["outcome"], started["runId"]) == ("bad signature", first)
    assert api.get("/firings", outcome="bad signature")["items"] == [rejected]
    api.post(f"/firings/{rejected['id']}/replay", expect=409)
    api.post("/firings/999999/replay", expect=404)
    again = api.server.ended(api.post(f"/firings/{started['id']}/replay", expect=201)["runId"])
    assert (again["id"] != first, again["trigger"]["payload"]["payload"]) == (True, {"n": 1})


def test_an_event_is_listed_and_starts_its_templates(api):
    api.apply(template("listens", triggers=["TicketCreated"]))
    event = api.post("/events", {"eventType": "TicketCreated", "payload": {"ticket_id": "7"}}, expect=201)
    (run,) = wait_until(lambda: api.get("/runs", template="listens")["items"])
    assert run["trigger"] == {"eventType": "TicketCreated", "payload": event["payload"]}
    later = api.post("/events", {"eventType": "RepoAdded"}, expect=201)
    assert [[each["id"] for each in page] for page in api.pages("/events", limit=1)] == [[later["id"]], [event["id"]]]
    assert 'Did you mean "TicketCreated"?' in api.post("/events", {"eventType": "TicketCreate"}, expect=422)["detail"]


def test_a_schedule_is_previewed(api):
    query = {"schedule": "0 9 * * *", "timezone": "Europe/Paris", "from": "2030-03-30T00:00:00", "count": 2}
    assert api.get("/schedule-preview", **query) == {
        "items": ["2030-03-30T09:00:00+01:00", "2030-03-31T09:00:00+02:00"]
    }
    api.get("/schedule-preview", schedule="often", expect=422)
