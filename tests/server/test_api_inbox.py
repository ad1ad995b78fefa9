import json
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import create_engine, event

from stepwell.app.inbox import Inbox
from stepwell.store.upgrade import migrate
from tests.plans.scenes import PROPOSAL
from tests.server.api_support import served
from tests.web.desk import review_template

AGENTS = 'agents: {one: {model: m, baseUrl: "http://127.0.0.1:9/v1", price: {input: 0, output: 0}}}'
GATES = """
steps:
  - {id: items, set: [a, b]}
  - {id: each, after: items, forEach: items, bodyKey: human.gate}
  - id: group
    steps: [{id: inner, bodyKey: human.gate}]
  - {id: other, bodyKey: test.wait}
"""


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with served(tmp_path_factory.mktemp("inbox"), AGENTS) as api:
        yield api


def listed(api):
    """Page by page, and held to the count."""
    entries = [each for page in api.pages("/inbox", limit=2) for each in page]
    counts = {f"{kind}s": sum(each[kind] is not None for each in entries) for kind in ("gate", "plan", "review")}
    assert api.get("/inbox/count") == counts
    return [
        each["gate"]["step"] if each["gate"] else each["plan"]["id"] if each["plan"] else each["review"]["title"]
        for each in entries
    ]


def test_each_thing_waits_once_oldest_first_until_a_person_has_dealt_with_it(api):
    review = api.run(review_template("Pull", [], 7))["id"]
    api.run(review_template("Local", [], None))
    plan = api.post("/plans", {"source": json.dumps({"goal": "Go", **PROPOSAL})}, expect=201)["id"]
    run = api.start(GATES)
    api.reaches(run, "suspended")
    first, second, *gates = listed(api)
    assert (first, second, sorted(gates)) == ("Pull", plan, ["each[0]", "each[1]", "group/inner"])

    assert api.get("/gates/answer", run=run, step="each[1]") == {"answer": None}
    api.post(f"/runs/{run}/approve", {"step": "each[1]"}, expect=202)
    api.post(f"/runs/{run}/reject", {"step": "group/inner", "by": "ops", "reason": "No"}, expect=202)
    answers = [api.get("/gates/answer", run=run, step=step)["answer"] for step in ("each[1]", "group/inner")]
    assert [(each["decision"], each["by"], each["reason"]) for each in answers] == [
        ("approved", "api", ""),
        ("rejected", "ops", "No"),
    ]
    api.get("/gates/answer", run=run, step="none", expect=404)
    api.reaches(api.post(f"/plans/{plan}/approve", {"tasks": ["fix"]}, expect=202)["runId"], "suspended")
    assert listed(api) == ["Pull", plan, "each[0]"]
    assert api.get("/inbox")["items"][1]["plan"]["unapprovedCount"] == 2

    dismissed = api.post(f"/reviews/{review}/dismiss")
    assert dismissed["dismissedAt"] is not None
    assert api.cli("reviews", "dismiss", review, "--json").json == dismissed
    api.post(f"/plans/{plan}/reject", {}, expect=202)
    api.post(f"/runs/{run}/cancel", expect=202)
    api.reaches(run, "cancelled")
    assert listed(api) == api.get("/reviews", waiting=True)["items"] == []


def test_a_gate_that_is_answered_is_not_counted_while_no_process_drives_its_run(office):
    run = office.run(GATES.replace("bodyKey: test.wait", "bodyKey: human.gate"))

    async def counts(workspace):
        found = []
        for step in ("each[1]", "group/inner", "other"):
            await workspace.gates.approve(run.id, step)
            found.append((await Inbox(workspace._runtime).counts()).gates)
        return found

    assert office.do(counts) == [3, 2, 1]


@pytest.mark.own_database
def test_counting_reads_only_the_indexes_of_what_waits(office):
    office.run("steps: [{id: ok, bodyKey: human.gate}]")

    async def query_plan(workspace):
        connector, said = workspace._runtime.stores.database.connector, []
        event.listen(connector.engine, "before_cursor_execute", lambda _, __, *call: said.append(call[:2]))
        await Inbox(workspace._runtime).counts()
        ((sql, values),) = [each for each in said if each[0].startswith("SELECT")]
        return connector.read(lambda c: [row[-1] for row in c.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}", values)])

    scans = {line.split()[-1] for line in office.do(query_plan) if line.startswith("SCAN") and "CONSTANT" not in line}
    assert scans == {"ix_steps_suspended", "ix_plan_revisions_waiting", "ix_reviews_waiting"}


def test_plans_from_before_the_inbox_are_found_in_it(tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path / 'old.db'}")
    plans = [("proposed", "done"), ("started", "unapproved"), ("started", "running"), ("replaced", "unapproved")]
    with engine.begin() as connection:
        migrate(connection, "0013")
        for number, (status, task) in enumerate(plans):
            row = (number, status, f'{{"unapproved":{{"status":"{task}"}}}}')
            connection.exec_driver_sql(
                "INSERT INTO plan_revisions VALUES (?, 1, ?, NULL, NULL, NULL, 0, '', '', ?, '')", row
            )
        migrate(connection)
    engine.dispose()
    with closing(sqlite3.connect(tmp_path / "old.db")) as database:
        assert database.execute("SELECT plan FROM plan_revisions WHERE is_waiting").fetchall() == [(0,), (1,)]


def test_a_ticket_tells_its_own_history_and_the_runs_that_wait_for_it(api):
    ticket, other = (
        api.post("/tickets", {"title": "A", "assignee": name}, expect=201)["id"] for name in ("docs", "ops")
    )
    waits = f"{{id: w, bodyKey: ticket.await, extras: {{ticketIds: {ticket}}}}}"
    runs = [api.start(f"steps: [{step}]") for step in (waits, f"{{id: group, steps: [{waits}]}}", waits)]
    for run in runs:
        api.reaches(run, "suspended")
    api.post(f"/runs/{runs[2]}/cancel", expect=202)
    api.reaches(runs[2], "cancelled")
    waiting = api.pages(f"/tickets/{ticket}/waiting-runs", limit=1)
    assert [[each["id"] for each in page] for page in waiting] == [[runs[1]], [runs[0]]]

    api.post(f"/tickets/{other}/fail")
    api.post(f"/tickets/{ticket}/complete")
    history = [
        (each["assignee"], each["status"]) for page in api.pages(f"/tickets/{ticket}/history", limit=1) for each in page
    ]
    assert history == [("docs", None), (None, "done")]
    assert api.get(f"/tickets/{ticket}/waiting-runs")["items"] == []
    api.get("/tickets/T-999/history", expect=404)


def test_a_conversation_is_read_from_either_end_and_names_its_runs(api):
    opener = api.run("steps: [{id: space, bodyKey: messaging.createSpace}]")
    path = f"/spaces/{opener['state']['space']}"
    writer = api.run(
        f"steps: [{{id: p, bodyKey: messaging.postSpace, extras: {{spaceId: {opener['state']['space']}, content: a}}}}]"
    )
    for content in "bcd":
        api.post(f"{path}/messages", {"content": content}, expect=201)

    def said(**query):
        return ["".join(each["content"] for each in page) for page in api.pages(f"{path}/messages", limit=2, **query)]

    assert said(newestFirst=True) == ["dc", "ba"]
    assert said(newestFirst=True, after=1) == ["dc", "b"]
    assert said(after=1) == ["bc", "d"]
    assert [each["id"] for each in api.get(f"{path}/runs")["items"]] == [writer["id"], opener["id"]]
