import json
import signal
import socket
from datetime import datetime

import psutil
import pytest

from tests.server.test_webhooks import hook, sql
from tests.support.cli import wait_until

WAITS = "touch $STEPWELL_STEP_ID.began; until [ -e go ]; do sleep 0.02; done; echo $STEPWELL_ATTEMPT"
PLUGIN = """
    from datetime import UTC, datetime, timedelta
    import stepwell

    @stepwell.body("acme.wait")
    async def wait(ctx):
        if ctx.wakeups is not None:
            return "woken"
        return stepwell.StepResult.suspend("go", until=datetime.now(UTC) + timedelta(hours=1))
"""


def test_two_servers_fire_each_slot_once(cli, serve):
    servers = [serve(), serve()]
    cli("apply", cli.write("t.yaml", "triggers: [{schedule: 'every:1'}]\nsteps: [{id: a, set: 1}]"))
    wait_until(lambda: len(sql(cli, "SELECT id FROM runs")) >= 3)
    servers[0].kill()
    wait_until(lambda: len(sql(cli, "SELECT id FROM runs")) >= 6)
    servers[1].stop()
    times = [json.loads(payload)["scheduled_at"] for (payload,) in sql(cli, "SELECT payload FROM payloads")]
    slots = sorted(datetime.fromisoformat(time).timestamp() for time in times)
    assert [slot - slots[0] for slot in slots] == list(range(len(slots)))


def test_an_event_waits_for_the_next_server_and_a_step_can_emit_one(cli, serve):
    cli.write(
        "first.yaml",
        "triggers: [RepoAdded]\nsteps: [{id: a, script: 'stepwell emit SpaceDeleted -i space_id={{repo_id}}'}]",
    )
    cli.write(
        "second.yaml", "triggers: [SpaceDeleted]\nsteps: [{id: a, script: 'echo {{space_id}} > draft; mv draft out'}]"
    )
    cli("apply", "first.yaml", "second.yaml")
    assert "A server tries it on: first, index_code" in cli("emit", "RepoAdded", "-i", "repo_id=007").stdout
    serve()
    cli.wait_for_file("out")
    assert cli.read("out") == "007\n"
    own = "template_id IN ('first', 'second')"
    assert sql(cli, f"SELECT template_id, chain_depth FROM firings WHERE {own} ORDER BY id") == [
        ("first", 0),
        ("second", 1),
    ]


def test_sigterm_leaves_runs_resumable_and_lets_a_non_idempotent_step_finish(cli, serve):
    steps = [{"id": "plain", "script": WAITS}, {"id": "merge", "script": WAITS, "extras": {"idempotent": False}}]
    token, server = hook(cli, steps=json.dumps(steps)), serve()
    run_id = server.deliver(token).json()["runId"]
    for step in steps:
        cli.wait_for_file(f"{step['id']}.began")
    server.process.send_signal(signal.SIGTERM)
    wait_until(lambda: sql(cli, "SELECT status FROM attempts WHERE step_id = 'plain'") == [("interrupted",)])
    assert server.process.poll() is None
    cli.write("go", "")
    cli.finish(server.process)
    assert sql(cli, "SELECT status, owner FROM runs") == [("running", None)]
    assert serve().ended(run_id)["state"] == {"plain": "2", "merge": "1"}


def test_it_adopts_the_run_of_a_command_that_dies_beside_it_and_ends_its_script(cli, serve):
    server = serve()
    command = cli.start("run", cli.write("t.yaml", json.dumps({"steps": [{"id": "a", "script": WAITS}]})))
    cli.wait_for_file("a.began")
    (script,) = psutil.Process(command.pid).children()
    command.kill()
    wait_until(lambda: sql(cli, "SELECT count(*) FROM attempts") == [(2,)])
    assert not script.is_running() or script.status() == psutil.STATUS_ZOMBIE
    assert cli("cancel", "last", "--json").json["status"] == "cancelled"
    cli.write("go", "")
    assert server.ended(cli("retry", "last", "--json").json["id"])["state"] == {"a": "3"}


def test_a_suspended_run_is_let_go_and_taken_up_for_a_plugin_a_signal_or_its_deadline(cli, serve):
    waiting = cli.run("steps: [{id: a, bodyKey: acme.wait, extras: {awaitApproval: true}}]", expect=3).json["id"]
    overdue = cli.run("steps: [{id: a, bodyKey: acme.wait}]", expect=3).json["id"]
    cli.write("bodies.py", PLUGIN)
    cli.write("stepwell.yaml", "plugins: [bodies.py]\nsuspendedStepTimeout: 1s")
    server = serve()
    assert "suspendedStepTimeout" in server.ended(overdue)["error"]
    wait_until(
        lambda: sql(cli, f"SELECT owner, reason LIKE '%waits for%' FROM runs WHERE id = '{waiting}'") == [(None, 1)]
    )
    cli("cancel", waiting, "--no-wait")
    assert server.ended(waiting)["status"] == "cancelled"


def test_a_run_that_cannot_be_loaded_stops_no_other(cli, serve):
    for name in ("damaged", "sound"):
        cli("run", cli.write(f"{name}.yaml", "steps: [{id: a, script: 'test -e go || kill -9 $PPID'}]"), expect=-9)
    sql(cli, """UPDATE definitions SET document = '{' WHERE document LIKE '%"damaged"%'""")
    cli.write("go", "")
    server = serve()
    assert server.ended("last")["status"] == "completed"
    assert "cannot be continued" in server.process.stderr.readline()


@pytest.mark.own_database
def test_each_workspace_has_its_own_webhooks_and_a_private_token(cli, serve, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    cli(
        "apply",
        cli.write("t.yaml", "triggers: [webhook]\nsteps: [{id: a, script: 'echo $STEPWELL_WORKSPACE > where'}]"),
        "--workspace",
        other,
    )
    (token,) = [each["token"] for each in cli("triggers", "--workspace", other, "--json").json if "token" in each]
    server = serve("--workspace", cli.folder, "--workspace", other)
    assert server.deliver(token).status_code == 202
    assert wait_until(lambda: (other / "where").exists() and (other / "where").read_text()) == f"{other}\n"
    assert cli("runs", "--json").json == []
    files = [folder / ".stepwell/api-token" for folder in (cli.folder, other)]
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600] * 2
    assert files[0].read_text() != files[1].read_text()


def test_what_keeps_it_from_starting_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "Choose another with --host and --port" in cli("serve", "--port", taken.getsockname()[1], expect=2).stderr
        )
    cli.write("stepwell.yaml", "plugins: [absent.py]")
    assert "absent.py" in cli("serve", "--port", "0", expect=2).stderr
    assert not (cli.folder / ".stepwell").exists()
