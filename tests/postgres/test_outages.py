import asyncio
import signal
from contextlib import closing
from contextvars import copy_context

import pytest

from stepwell import Workspace
from stepwell.core.errors import OutageError
from stepwell.domain.ticket_changes import Occasion
from stepwell.domain.tickets import TicketDraft
from stepwell.engine.patience import become_patient
from stepwell.store.postgres import open_postgres
from stepwell.store.stores import Stores
from tests.postgres.conftest import ONCE, URL, held, starts
from tests.support.cli import wait_until
from tests.support.server import Server

TICKETS = "{id: t, after: numbers, forEach: '{{numbers}}', bodyKey: ticket.create, extras: {title: 'number {{item}}'}}"


@pytest.fixture
def stores(relay):
    with closing(Stores(open_postgres(relay.url))) as stores:
        yield stores


def add(stores, title):
    return asyncio.ensure_future(stores.tickets.create(TicketDraft(title), None, None, Occasion(1, None, "")))


async def titles(stores):
    found = await stores.tickets.newest(limit=99, before=None, statuses=(), assignee=None, parent=None)
    return {ticket.id: ticket.title for ticket in found}


@pytest.mark.anyio
@pytest.mark.parametrize("has_arrived", [True, False])
async def test_a_commit_whose_answer_is_lost_is_stored_once(stores, relay, has_arrived):
    relay.at_commit = lambda pass_on: has_arrived and pass_on()
    tickets = await asyncio.gather(add(stores, "a"), add(stores, "b"))
    assert relay.at_commit is None
    assert await titles(stores) == {ticket.id: title for ticket, title in zip(tickets, "ab", strict=True)}


@pytest.mark.anyio
async def test_a_commit_that_a_crash_swallows_is_not_taken_for_a_later_one(stores, relay, postgres, database_url):
    """The later ones get the ids of transactions that never reached the disk."""

    def crash(_):
        relay.is_cut = True
        postgres.kill()
        postgres.start()
        with postgres.connect(database_url) as other:
            for _ in range(20):
                other.execute("SELECT pg_current_xact_id()")
        relay.is_cut = False

    relay.at_commit = crash
    ticket = await add(stores, "a")
    assert await titles(stores) == {ticket.id: "a"}


@pytest.mark.anyio
async def test_the_patient_wait_while_the_others_are_refused(stores, relay):
    patient = copy_context()
    patient.run(become_patient)
    relay.cut()
    writing = patient.run(add, stores, "patient")
    reading = asyncio.create_task(stores.runs.find("r"), context=patient)
    for call in (add(stores, "refused"), titles(stores)):
        with pytest.raises(OutageError, match="Check that the server is up"):
            await call
    assert not writing.done()
    assert not reading.done()
    relay.is_cut = False
    assert (await reading, (await writing).title) == (None, "patient")
    assert list((await titles(stores)).values()) == ["patient"]


@pytest.mark.anyio
async def test_connections_from_before_a_restart_refuse_nobody(stores, relay):
    await asyncio.gather(add(stores, "before"), *(titles(stores) for _ in range(6)))
    relay.cut()
    relay.is_cut = False
    await add(stores, "after")
    assert len(await titles(stores)) == 2


@pytest.mark.anyio
async def test_a_process_that_ends_says_when_it_cannot_know(stores, relay):
    relay.at_commit = lambda pass_on: (pass_on(), relay.cut())
    stores.database.stop_waiting(force=True)
    with pytest.raises(OutageError, match="may or may not have been stored"):
        await add(stores, "a")


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_run_outlasts_a_restart_with_nothing_lost_or_doubled(shared, elsewhere, postgres, database_url, end):
    """A server on another host is waiting to take over whatever passes for dead."""
    shared.write("t.yaml", f"steps: [{held('once', ONCE)}, {{id: numbers, set: {list(range(100))}}}, {TICKETS}]")
    with closing(Server(elsewhere)) as server:
        running = shared.start("run", "t.yaml", "--json")
        shared.wait_for_file("once")
        with postgres.connect(database_url) as database:
            wait_until(lambda: database.execute("SELECT 1 FROM tickets").fetchone())
        getattr(postgres, end)()
        shared.write("go", "")
        assert "Waiting for it to come back" in next(line for line in running.stderr if "postgresql://" in line)
        assert server.client.get("/api/v1/runs").status_code == 503
        postgres.start()
        run = shared.finish(running)
        assert server.ended(run.json["id"])["status"] == "completed"
    assert len(starts(shared, "once")) == 1
    assert run.steps["once"]["attempts"] == 1
    made = [ticket["title"] for ticket in shared("tickets", "list", "--limit", "999", "--json").json]
    assert sorted(made) == sorted(f"number {number}" for number in range(100))


@pytest.mark.anyio
async def test_bodies_wait_for_their_space_and_for_the_store(shared, relay):
    """The server goes just after the commit that starts them."""

    def cut_once(_, changes):
        if not was_cut.is_set() and any(record.key[0] == "script" and record.attempts for record in changes.steps):
            was_cut.set()
            relay.cut()

    steps = """
        steps:
          - {id: space, bodyKey: messaging.createSpace, extras: {title: t}}
          - {id: script, after: space, script: pwd, extras: {spaceId: '{{space}}', idempotent: false}}
          - {id: ticket, after: space, bodyKey: ticket.create, extras: {title: t}}
    """
    async with Workspace(shared.folder, environment=shared.environment | {URL: relay.url}) as workspace:
        was_cut = asyncio.Event()
        workspace._runtime.listeners.append(cut_once)
        handle = await workspace.runs.start(shared.write("t.yaml", steps))
        await was_cut.wait()
        await asyncio.sleep(0.3)
        relay.is_cut = False
        run = await handle.wait()
    assert (run.status, run.state["ticket"]) == ("completed", "T-1")
    assert run.state["script"] == str(shared.folder)


def test_a_server_refuses_requests_meanwhile_and_then_goes_on(shared, serve, relay):
    shared("apply", shared.write("t.yaml", f"triggers: [webhook]\nsteps: [{held('once', ONCE)}]"))
    shared("apply", shared.write("later.yaml", "triggers: [RepoAdded]\nsteps: [{id: a, script: touch heard}]"))
    token, server = shared("triggers", "list", "t", "--json").json[0]["token"], serve(env={URL: relay.url})
    first = server.deliver(token, key="1").json()["runId"]
    shared.wait_for_file("once")
    relay.cut()
    shared.write("go", "")
    assert server.deliver(token, key="2").status_code == 503
    assert server.client.post("/api/v1/runs", json={"templateId": "t"}).status_code == 503
    shared("emit", "RepoAdded", "-i", "repo_id=r", "-i", "repo_name=r", "-i", "repo_local_path=r")
    relay.is_cut = False
    second = server.deliver(token, key="2").json()["runId"]
    assert [server.ended(each)["status"] for each in (first, second)] == ["completed"] * 2
    assert len(starts(shared, "once")) == 2
    shared.wait_for_file("heard")
    server.stop()


@pytest.mark.parametrize("is_silent", [False, True])
def test_ctrl_c_ends_a_process_that_waits_and_the_run_can_be_resumed(shared, relay, is_silent):
    shared.write("t.yaml", f"steps: [{held('a')}]")
    running = shared.start("run", "t.yaml", env={URL: relay.url + "?connect_timeout=2"})
    shared.wait_for_file("a")
    relay.is_silent = is_silent
    if not is_silent:
        relay.cut()
    shared.write("go", "")
    running.send_signal(signal.SIGINT)
    if is_silent:
        next(line for line in running.stderr if "signal again" in line)
        running.send_signal(signal.SIGINT)
    assert "stands as last stored" in shared.finish(running, expect=1).stderr
    relay.cut()
    assert shared("resume", "last", "--json").json["status"] == "completed"


def test_a_log_is_followed_across_an_outage(shared, relay):
    script = "echo before; touch a; until [ -e go ]; do sleep 0.02; done; echo after"
    running = shared.start("run", shared.write("t.yaml", f"steps: [{{id: a, script: '{script}'}}]"))
    shared.wait_for_file("a")
    following = shared.start("logs", "last", "a", "-f", env={URL: relay.url})
    assert following.stdout.readline() == "before\n"
    relay.cut()
    assert "Waiting for it to come back" in following.stderr.readline()
    shared.write("go", "")
    shared.finish(running)
    relay.is_cut = False
    assert shared.finish(following).stdout == "after\n"


def test_each_session_syncs_and_lets_the_server_notice_a_vanished_host(database_url):
    connector = open_postgres(f"{database_url}?options=-csynchronous_commit%3Doff")
    names = ("synchronous_commit", "tcp_keepalives_idle", "tcp_keepalives_interval", "tcp_keepalives_count")
    found = connector.read(lambda connection: [connection.exec_driver_sql(f"SHOW {name}").scalar() for name in names])
    connector.engine.dispose()
    assert found == ["on", "15", "5", "3"]
