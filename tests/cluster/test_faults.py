"""Workers, Temporal and PostgreSQL go away under a run."""

import os
import signal
import socket

import psutil
import pytest

from tests.support.cli import wait_until
from tests.support.cluster import Cluster
from tests.support.postgres import Postgres
from tests.support.temporal import Temporal


def held(name):
    """A script that marks its worker and itself, and goes on once the test lets it."""
    return f"""'echo $PPID $$ >> "$MARKS/{name}"; until test -e "$MARKS/go"; do sleep 0.02; done; echo $PPID'"""


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def hasty(tmp_path, postgres, temporal):
    with Cluster(tmp_path, temporal, postgres.new_database(), heartbeatTimeout="4s") as cluster:
        yield cluster


def test_a_killed_workers_step_moves_and_its_merge_fails_the_run(hasty):
    cli = hasty.cli
    cli.write("plain.yaml", f"steps: [{{id: a, script: {held('plain')}}}]")
    cli.write(
        "merge.yaml", f"steps: [{{id: a, script: {held('merge')}, retryPolicy: {{}}, extras: {{idempotent: false}}}}]"
    )
    (doomed,) = hasty.work("a")
    plain, merge = (cli.start("run", name, "--json") for name in ("plain.yaml", "merge.yaml"))
    scripts = [hasty.wait_for_marks(name)[0].split()[1] for name in ("plain", "merge")]
    (heir,) = hasty.work("a")
    doomed.kill()

    failed = cli.finish(merge, expect=1).json
    assert "it was in flight when its process stopped" in failed["error"]
    hasty.wait_for_marks("plain", 2)
    assert all(map(is_gone, scripts))
    hasty.mark("go")
    moved = cli.finish(plain)
    assert (moved.json["state"], moved.steps["a"]["attempts"]) == ({"a": str(heir.pid)}, 2)
    assert len(hasty.marks("merge")) == 1


def test_a_frozen_worker_has_its_late_result_refused(hasty):
    cli = hasty.cli
    cli.write("t.yaml", f"steps: [{{id: a, script: {held('began')}}}, {{id: b, after: a, set: '{{{{a}}}}'}}]")
    (frozen,) = hasty.work("a")
    running = cli.start("run", "t.yaml", "--json")
    hasty.wait_for_marks("began")
    (heir,) = hasty.work("b")
    os.kill(frozen.pid, signal.SIGSTOP)
    hasty.wait_for_marks("began", 2)
    os.kill(heir.pid, signal.SIGSTOP)
    hasty.mark("go")
    os.kill(frozen.pid, signal.SIGCONT)
    frozen.stop()
    os.kill(heir.pid, signal.SIGCONT)
    run = cli.finish(running).json
    assert run["state"] == {"a": str(heir.pid), "b": str(heir.pid)}
    assert run["warnings"][0].startswith(f"the host {frozen.host} is gone, so scripts go on in the workspace of")


def test_a_worker_that_is_stopped_finishes_its_merge_and_hands_over_the_rest(tmp_path, temporal):
    with Cluster(tmp_path, temporal) as cluster:
        cli = cluster.cli
        cli.write(
            "t.yaml",
            f"""
            steps:
              - {{id: plain, script: {held("plain")}}}
              - {{id: merge, script: {held("merge")}, extras: {{idempotent: false}}}}
            """,
        )
        running = cli.start("run", "t.yaml", "--json")
        assert any("no worker has taken this run up yet" in line for line in running.stderr)
        (old,) = cluster.work("a")
        for name in ("plain", "merge"):
            cluster.wait_for_marks(name)
        (new,) = cluster.work("a")
        old.process.terminate()
        cluster.wait_for_marks("plain", 2)
        cluster.mark("go")
        assert cli.finish(running).json["state"] == {"plain": str(new.pid), "merge": str(old.pid)}
        assert old.process.wait(120) == 0


CHAIN = f"""
    steps:
      - {{id: first, script: 'echo first >> "$MARKS/done"', extras: {{idempotent: false}}}}
      - {{id: merge, after: first, script: {held("merge")}, extras: {{idempotent: false}}}}
      - {{id: list, after: merge, script: seq 5}}
      - {{id: each, after: list, forEach: list, script: 'echo {{{{item}}}} >> "$MARKS/done"',
         extras: {{idempotent: false}}}}
"""


@pytest.mark.parametrize("part", ["Temporal", "PostgreSQL"])
def test_a_restart_under_a_run_loses_nothing_and_doubles_nothing(tmp_path, part):
    with (
        Temporal(is_durable=part == "Temporal") as temporal,
        Postgres() as postgres,
        Cluster(tmp_path, temporal, postgres.new_database(), heartbeatTimeout="60s") as cluster,
    ):
        server, cli = temporal if part == "Temporal" else postgres, cluster.cli
        cluster.work("a", "b")
        cli.write("t.yaml", CHAIN)
        running = cli.start("run", "t.yaml", "--json")
        script = cluster.wait_for_marks("merge")[0].split()[1]
        server.kill()
        cluster.mark("go")
        wait_until(lambda: is_gone(script))
        refusal = cluster.host("late")("worker", expect=2).stderr
        assert part.lower() in refusal.lower()
        assert str(server.port) in refusal
        server.start()
        assert cli.finish(running).json["status"] == "completed"
        assert (sorted(cluster.marks("done")), len(cluster.marks("merge"))) == ([*"12345", "first"], 1)


def test_a_worker_that_cannot_heartbeat_stops_its_body(tmp_path):
    with Temporal() as temporal, Cluster(tmp_path, temporal, heartbeatTimeout="3s") as cluster:
        cli = cluster.cli
        (worker,) = cluster.work("a")
        cli.write("t.yaml", f"steps: [{{id: a, script: {held('began')}}}]")
        running = cli.start("run", "t.yaml", "--json")
        script = cluster.wait_for_marks("began")[0].split()[1]
        temporal.kill()
        wait_until(lambda: is_gone(script))
        wait_until(lambda: f"Temporal at {temporal.address} cannot be reached" in worker.said)
        # This server has lost every workflow. The run is in the database, and the worker starts it anew.
        temporal.start()
        cluster.mark("go")
        assert cli.finish(running).steps["a"]["attempts"] == 2


CRASHING = """
import os

import stepwell
from stepwell.cluster.connection import Connection

unused = stepwell.body("test.unused")(lambda ctx: None)
if os.environ.get("CRASH"):
    Connection.nudge = lambda *_: os._exit(9)
"""


def test_a_crash_between_the_database_and_temporal_loses_no_start_and_no_answer(tmp_path, temporal):
    with Cluster(tmp_path, temporal, settings="plugins: [crashing.py]") as cluster:
        cli = cluster.cli
        cluster.write("crashing.py", CRASHING)
        cli.write(
            "t.yaml",
            """
            steps:
              - {id: ok, bodyKey: human.gate, prompt: On?}
              - {id: ship, after: ok, script: 'echo x >> "$MARKS/shipped"'}
            """,
        )
        cli("run", "t.yaml", env={"CRASH": "1"}, expect=9)
        (worker,) = cluster.work("a")
        wait_until(lambda: cli("gates", "--json").json)
        worker.stop()
        cli("approve", "last", "ok", env={"CRASH": "1"}, expect=9)
        cluster.work("a", "a")
        wait_until(lambda: cli("show", "last", "--json").json["status"] == "completed")
        assert (cluster.marks("shipped"), len(cli("runs", "--json").json)) == (["x"], 1)


def test_a_run_that_one_process_left_goes_on_on_workers(tmp_path, temporal):
    with Cluster(tmp_path, temporal) as cluster:
        cli, settings = cluster.cli, cluster.cli.read("stepwell.yaml")
        cli.write("stepwell.yaml", "")
        cli.write("t.yaml", f"steps: [{{id: a, script: {held('began')}}}]")
        running = cli.start("run", "t.yaml")
        cluster.wait_for_marks("began")
        running.kill()
        running.wait()
        cli.write("stepwell.yaml", settings)
        (worker,) = cluster.work("a")
        cluster.wait_for_marks("began", 2)
        cluster.mark("go")
        assert cli("resume", "last", "--json").json["state"] == {"a": str(worker.pid)}


def test_a_workspace_is_on_one_server_until_it_is_taken_off_it(tmp_path, temporal):
    temporal.ask("operator", "namespace", "create", "--namespace", "second")
    with Cluster(tmp_path, temporal) as cluster:
        cli, settings = cluster.cli, cluster.cli.read("stepwell.yaml")
        (worker,) = cluster.work("a")
        cli.write("t.yaml", "steps: [{id: a, queue: nobody, set: 1}]")
        watching = cli.start("run", "t.yaml")
        assert any("running    a" in line for line in watching.stderr)
        watching.kill()
        assert 'none asks for work from the queue "nobody"' in cli("doctor").stdout

        cli.write("stepwell.yaml", settings.replace('"address"', '"namespace": "second", "address"'))
        assert 'in the namespace "default", and stepwell.yaml names' in cli("worker", expect=2).stderr
        cli.write("stepwell.yaml", "")
        for command in (("run", "t.yaml"), ("resume", "last")):
            assert "but stepwell.yaml has no temporal key" in cli(*command, expect=2).stderr
        assert "workers have steps of 1 run" in cli("migrate", "--off-temporal", expect=2).stderr
        worker.process.send_signal(signal.SIGSTOP)
        assert cli("migrate", "--off-temporal", "--force", "--json").json == {"runs": 1}
        assert cli("resume", "last", "--json").json["state"] == {"a": 1}
        worker.process.send_signal(signal.SIGCONT)
        assert worker.process.wait(120) == 0


@pytest.mark.parametrize("command", [("run", "t.yaml"), ("worker",), ("serve", "--port", "0")])
def test_a_server_that_is_not_there_is_named_at_the_start(cli, command):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        cli.write("stepwell.yaml", f"temporal: {{address: '{address}'}}")
        cli.write("t.yaml", "steps: [{id: a, set: 1}]")
        assert f"Temporal at {address} cannot be reached: nothing listens there" in cli(*command, expect=2).stderr
    assert cli("runs", "--json").json == []


def test_an_answer_that_temporal_cannot_be_told_of_is_said_to_be_stored(cli):
    cli.run("steps: [{id: ok, bodyKey: human.gate, prompt: On?}]", expect=3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        cli.write("stepwell.yaml", f"temporal: {{address: '127.0.0.1:{unused.getsockname()[1]}'}}")
        assert "What you gave is stored" in cli("approve", "last", "ok", expect=1).stderr
    assert cli("gates", "--json").json == []


def test_a_namespace_that_is_not_there_is_named(cli, temporal):
    cli.write("stepwell.yaml", f"temporal: {{address: '{temporal.address}', namespace: other}}")
    assert f'Temporal at {temporal.address} has no namespace "other"' in cli("worker", expect=2).stderr


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ("", (), "so it needs no worker"),
        (
            "temporal: {address: 'http://localhost:7233'}",
            (),
            "stepwell.yaml:1: temporal.address must be a host and a port",
        ),
        ("temporal: {address: 'localhost:1', heartbeatTimeout: 5ms}", (), "must be from 1s to 1d"),
        ("", ("--queue", "a@b"), '--queue "a@b" is no name'),
    ],
)
def test_a_worker_refuses_what_cannot_work(cli, settings, arguments, message):
    cli.write("stepwell.yaml", settings)
    assert message in cli("worker", *arguments, expect=2).stderr
