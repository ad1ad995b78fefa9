"""Two real servers, each on a host of its own."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.support.cli import wait_until
from tests.support.server import Server


def test_a_slot_a_delivery_and_an_event_each_start_one_run(shared, elsewhere, serve):
    def fired(template):
        log = servers[0].client.get("/api/v1/firings", params={"template": template, "limit": 200}).json()["items"]
        return [firing["runId"] for firing in log if firing["outcome"] == "started"]

    def deliver(number):
        return servers[number % 2].deliver(token, key=str(number // 4)).status_code

    shared.write("hook.yaml", "triggers: [webhook]\nsteps: [{id: a, bodyKey: ticket.create, extras: {title: t}}]")
    shared.write("event.yaml", "triggers: [TicketCreated]\nsteps: [{id: a, set: '{{ticket_id}}'}]")
    shared.write("slot.yaml", "triggers: [{schedule: 'every:1'}]\nsteps: [{id: a, set: '{{scheduled_at}}'}]")
    with closing(Server(elsewhere)) as other, ThreadPoolExecutor(8) as pool:
        servers = [serve(), other]
        shared("apply", "hook.yaml", "event.yaml", "slot.yaml")
        token = shared("triggers", "list", "hook", "--json").json[0]["token"]
        assert sorted(pool.map(deliver, range(40))) == [200] * 30 + [202] * 10
        wait_until(lambda: len(fired("event")) >= 10 and len(fired("slot")) >= 3)
        tickets, slots = ([other.ended(run)["state"]["a"] for run in fired(each)] for each in ("event", "slot"))
        assert len(fired("hook")) == 10
    assert sorted(tickets) == sorted(f"T-{number}" for number in range(1, 11))
    assert len(set(slots)) == len(slots)


def test_one_server_does_not_take_one_database_for_two_workspaces(shared, elsewhere):
    said = shared("serve", "--port", "0", "--workspace", ".", "--workspace", elsewhere.folder, expect=2).stderr
    assert "the workspaces workspace and elsewhere name one database" in said
