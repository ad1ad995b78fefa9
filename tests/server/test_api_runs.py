import sqlite3
from collections import Counter
from contextlib import closing
from datetime import datetime

import pytest
from prometheus_client.parser import text_string_to_metric_families

from stepwell.core.durations import as_epoch_ms
from tests.server.api_support import served, until_file
from tests.support.sql import sql


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with served(tmp_path_factory.mktemp("api")) as api:
        yield api


WAITS = "steps: [{id: wait, bodyKey: test.wait}]"
SPENDS = "{id: spends, steps: [{id: each, forEach: numbers, bodyKey: test.spend}]}"


def test_runs_have_the_fields_of_the_command_line(api):
    run = api.run(SPENDS, inputs={"numbers": [1, 2]})
    assert (run["status"], run["state"], run["costUsd"]) == ("completed", {"each": [1, 2]}, 0.5)
    assert run == api.cli("resume", run["id"], "--json").json
    assert api.get("/runs/last/detail") == api.cli("show", run["id"], "--json", "--full").json
    assert api.get("/runs")["items"] == api.cli("runs", "--json").json


def test_runs_are_listed_between_days_or_times(api):
    times = ["2021-01-27T23:59:59.999Z", "2021-01-28T00:00:00Z", "2021-01-28T23:59:59.999Z", "2021-01-29T00:00:00Z"]
    ids = [api.run("{id: dated, steps: [{id: a, set: 1}]}")["id"] for _ in times]
    for time, run_id in zip(times, ids, strict=True):
        sql(api.cli, "UPDATE runs SET created_at = ? WHERE id = ?", as_epoch_ms(datetime.fromisoformat(time)), run_id)

    def between(**ends):
        return [ids.index(run["id"]) for page in api.pages("/runs", template="dated", limit=1, **ends) for run in page]

    assert between(since="2021-01-28", until="2021-01-28") == [2, 1]
    assert between(until="2021-01-28T00:00:00") == [1, 0]
    assert between(since="2021-01-29T01:00:00+01:00", status=["completed", "failed"]) == [3]
    assert between(since="0001-01-01T00:00:00+23:59", until="9999-12-31") == [3, 2, 1, 0]
    assert "Swap the two" in api.get("/runs", since="2021-01-29", until="2021-01-28", expect=422)["detail"]
    assert "Write it as 2031-01-28" in api.get("/runs", since="yesterday", expect=422)["detail"]
    listed = api.cli("runs", "--json", "--since", "2021-01-28 12:00", "--until", "2021-01-28").json
    assert [run["id"] for run in listed] == [ids[2]]
    assert api.cli("runs", "--until", "soon", expect=2).stderr.startswith('error: --until "soon" is not a date')


def test_a_list_can_leave_out_payloads_and_names_its_templates(api):
    for name in ("from_a_file", "from_a_file", "from_another"):
        run = api.run(f"{{id: {name}, steps: [{{id: a, set: 1}}]}}", inputs={"who": "you"})
    (whole,), (bare,) = (api.get("/runs", limit=1, withPayloads=wanted)["items"] for wanted in (True, False))
    assert (whole["trigger"], bare) == (run["trigger"], whole | {"trigger": {"eventType": "manual", "payload": {}}})
    with api.stream("/runs/stream", withPayloads=False) as events:
        assert next(events)["page"]["items"][0] == bare
        api.run("steps: [{id: a, set: 1}]", inputs={"who": "you"})
        assert next(events)["run"]["trigger"]["payload"] == {}
    named = [each["templateId"] for page in api.pages("/run-templates", limit=1) for each in page]
    assert named == sorted({run["templateId"] for page in api.pages("/runs") for run in page})


def test_start_and_cancel_do_not_wait_for_a_step(api):
    script = f"touch begun; {until_file('never')}"
    run_id = api.start(f"steps: [{{id: a, script: '{script}', extras: {{idempotent: false}}}}]")
    api.cli.wait_for_file("begun")
    assert api.post(f"/runs/{run_id}/cancel", expect=202)["status"] == "running"
    api.post(f"/runs/{run_id}/retry", expect=409)
    api.post(f"/runs/{run_id}/cancel", {"force": True}, expect=202)
    assert api.server.ended(run_id)["status"] == "cancelled"


def test_retry_reopens_a_failed_run_only(api):
    run = api.run("steps: [{id: a, script: 'cat mended'}]")
    assert run["status"] == "failed"
    api.cli.write("mended", "yes")
    api.post(f"/runs/{run['id']}/retry", expect=202)
    assert api.server.ended(run["id"])["state"] == {"a": "yes"}
    for verb in ("retry", "resume", "cancel"):
        api.post(f"/runs/{run['id']}/{verb}", expect=409)
        api.post(f"/runs/unknown/{verb}", expect=404)


def test_wake_and_resume(api):
    run_id = api.start(WAITS)
    api.reaches(run_id, "suspended")
    assert [run["id"] for run in api.get("/runs", status=["suspended", "pending"])["items"]] == [run_id]
    assert api.post(f"/runs/{run_id}/resume", expect=202)["id"] == run_id
    assert {run["id"] for run in api.post("/runs/resume", expect=202)["items"]} <= {run_id}
    assert api.post(f"/runs/{run_id}/wake", {"event": "go", "payload": 1}) == {"delivered": True}
    assert api.post(f"/runs/{run_id}/wake", {"event": "go"}) == {"delivered": False}
    assert api.server.ended(run_id)["state"] == {"wait": 1}


def test_no_name_from_a_client_opens_a_file(api):
    path = api.cli.write("here.yaml", "steps: [{id: a, script: 'true'}]")
    for name in ("here.yaml", str(path)):
        api.post("/runs", {"templateId": name}, expect=404)
        problem = api.post("/runs", {"template": {"source": "", "file": name}}, expect=422)
        assert [each["file"] for each in problem["problems"]] == [name]
    api.get("/templates/here.yaml/graph", expect=404)


def test_a_bad_start_is_refused(api):
    api.apply("{id: needs, inputs: [{key: n, type: number}], steps: [{id: a, script: 'echo {{n}}'}]}")
    assert (
        'input "n" must be a number'
        in api.post("/runs", {"templateId": "needs", "inputs": {"n": "x"}}, expect=422)["detail"]
    )
    api.post("/runs", {"templateId": "needs", "eventType": "Nothing"}, expect=422)
    api.post("/runs", {"templateId": "needs", "input": {}}, expect=422)
    api.post("/runs", {}, expect=422)
    assert api.get("/runs", template="needs")["items"] == []


def test_pages_stay_right_while_runs_are_added_and_pruned(api):
    template = "{id: paged, steps: [{id: a, script: 'true'}]}"
    ids = [api.run(template)["id"] for _ in range(5)][::-1]
    pages = api.pages("/runs", template="paged", limit=2)
    seen = next(pages)
    api.run(template)
    seen += next(pages)
    assert [run["id"] for run in seen] == ids[:4]

    assert len(api.post("/prune", {"keep": 0, "templateId": "paged", "dryRun": True})["runIds"]) == 6
    assert len(api.post("/prune", {"keep": 0, "templateId": "paged"})["runIds"]) == 6
    api.run(template)  # It takes the position of a pruned run.
    assert list(pages) == [[]]


def test_a_cursor_belongs_to_one_list(api):
    api.run(SPENDS, inputs={"numbers": []})
    api.run(SPENDS, inputs={"numbers": []})
    api.get("/events", cursor=api.get("/runs", limit=1)["nextCursor"], expect=422)


def test_logs_are_paged_through_items_and_child_runs(api):
    api.apply(SPENDS)
    run = api.run(
        """
        steps:
          - {id: first, script: echo one}
          - {id: call, after: first, bodyKey: flow.callPipeline, extras: {templateId: spends}, inputKeys: [numbers]}
        """,
        inputs={"numbers": [5, 6, 7]},
    )
    pages = list(api.pages(f"/runs/{run['id']}/logs", limit=3))
    expected = [("first", "one\n"), *((f"call/each[{i}]", f"item {i + 5}\n") for i in range(3))]
    assert [[(piece["step"], piece["text"]) for piece in page] for page in pages] == [expected[:3], expected[3:]]
    only = api.get(f"/runs/{run['id']}/logs", step="call/each[1]")
    assert only == {"items": [{"step": "call/each[1]", "offset": 0, "text": "item 6\n"}], "nextCursor": None}
    api.get(f"/runs/{run['id']}/logs", step="call/each[3]", expect=404)
    api.get(f"/runs/{run['id']}/logs", step="frist", expect=404)


def test_the_log_cursor_stays_short_over_many_items(api):
    run = api.run(SPENDS, inputs={"numbers": list(range(1100))})
    pieces = [piece for page in api.pages(f"/runs/{run['id']}/logs", limit=400) for piece in page]
    assert [piece["text"] for piece in pieces] == [f"item {number}\n" for number in range(1100)]
    assert len(api.get(f"/runs/{run['id']}/logs", limit=1000)["nextCursor"]) < 200


def test_a_long_log_is_cut_between_characters(api):
    api.cli.write("long", "€" * 900_000)
    run = api.run("steps: [{id: a, script: 'cat long >&2'}]")
    pieces = [piece for page in api.pages(f"/runs/{run['id']}/logs") for piece in page]
    assert [piece["offset"] for piece in pieces] == [0, 2**20 - 1, 2**21 - 2]
    assert "".join(piece["text"] for piece in pieces) == "€" * 900_000


def test_backup_is_a_download_that_leaves_nothing_behind(api, tmp_path):
    run = api.run(SPENDS, inputs={"numbers": []})
    response = api.client.post("/api/v1/backup")
    assert response.headers["content-disposition"].startswith('attachment; filename="stepwell-')
    (tmp_path / "copy.db").write_bytes(response.content)
    with closing(sqlite3.connect(tmp_path / "copy.db")) as copy:
        assert copy.execute("SELECT status FROM runs WHERE id = ?", [run["id"]]).fetchall() == [("completed",)]
    assert list(api.cli.folder.glob(".stepwell/backup*")) == []


def test_doctor_and_refused_prunes(api):
    assert {each["check"]: each["status"] for each in api.get("/doctor")["items"]}["database"] == "ok"
    for body in ({}, {"olderThan": "soon"}, {"keep": -1}):
        api.post("/prune", body, expect=422)
    assert api.post("/prune", {"olderThan": "30d"})["runIds"] == []


def test_metrics_count_runs_firings_and_spend(api):
    def read():
        families = text_string_to_metric_families(api.client.get("/api/v1/metrics").text)
        return Counter({(s.name, *s.labels.values()): s.value for family in families for s in family.samples})

    api.apply(SPENDS)
    before = read()
    api.server.ended(api.post("/runs", {"templateId": "spends", "inputs": {"numbers": [1, 2]}}, expect=201)["id"])
    grown = read() - before
    assert grown["stepwell_runs", "completed"] == grown["stepwell_firings_total", "manual", "started"] == 1
    assert (grown["stepwell_tokens", "input"], grown["stepwell_tokens", "output"]) == (14, 6)
    assert grown["stepwell_cost_usd",] == 0.5
