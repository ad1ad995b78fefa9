"""What works in one process works on workers, with the same commands."""

import signal

from tests.support.cli import wait_until
from tests.support.model_stand_in import Answer
from tests.support.office import CALL_MICROS
from tests.support.server import Server


def statuses(result):
    return {step_id: step["status"] for step_id, step in result.steps.items()}


def test_a_gate_a_wait_a_loop_a_child_run_and_finally(fleet):
    cli = fleet.cli
    cli.write("double.yaml", "{inputs: [{key: n}], steps: [{id: twice, script: 'echo {{n}}{{n}}'}]}")
    cli("apply", "double.yaml")
    cli.write(
        "all.yaml",
        """
        steps:
          - {id: n, repeat: {until: iteration >= 2, max: 5}, script: "echo round {{iteration}} >&2; echo {{iteration}}"}
          - {id: pause, after: n, wait: 300ms}
          - {id: ok, after: pause, bodyKey: human.gate, prompt: "Ship {{n}}?"}
          - {id: child, after: ok, bodyKey: flow.callPipeline, inputKeys: [n], extras: {templateId: double}}
        finally: [{id: note, script: 'echo {{$run.status}} >> "$MARKS/closed"'}]
        """,
    )
    waiting = cli("run", "all.yaml", "--json", expect=3)
    assert "completed  n (3 rounds" in waiting.stderr
    assert "Ship 2?" in waiting.stderr
    done = cli("approve", waiting.json["id"], "ok", "--json")
    run = cli("show", waiting.json["id"], "--json").json
    assert (run["status"], run["state"]["child"], fleet.marks("closed")) == (
        "completed",
        {"twice": "22"},
        ["completed"],
    )
    assert "completed  n " not in done.stderr
    assert "round 1" in cli("logs", run["id"], "n[1]").stdout


def test_a_failed_run_is_retried_and_forked(fleet):
    failed = fleet.cli.run(
        """
        steps:
          - {id: paid, script: 'echo x >> "$MARKS/paid"; echo 1'}
          - {id: flaky, after: paid, script: 'test -e "$MARKS/mended" && echo saw {{paid}}'}
        """,
        expect=1,
    )
    fleet.mark("mended")
    assert fleet.cli("retry", failed.json["id"], "--json").json["state"]["flaky"] == "saw 1"
    fork = fleet.cli("fork", failed.json["id"], "--set", "paid=2", "--json")
    assert (fork.json["state"]["flaky"], fleet.marks("paid")) == ("saw 2", ["x"])


def test_cancel_stops_what_it_may_and_force_the_rest_and_ctrl_c_stops_nothing(fleet):
    cli = fleet.cli
    cli.write(
        "long.yaml",
        """
        steps:
          - {id: plain, script: 'echo {{$run.id}} >> "$MARKS/long"; sleep 999'}
          - {id: merge, script: 'echo {{$run.id}} >> "$MARKS/long"; sleep 999', extras: {idempotent: false}}
        """,
    )
    watching = cli.start("run", "long.yaml")
    run_id = fleet.wait_for_marks("long", 2)[0]
    watching.send_signal(signal.SIGINT)
    assert f"Run {run_id} goes on." in cli.finish(watching, expect=130).stderr
    cli("cancel", run_id, "--no-wait")
    wait_until(lambda: statuses(cli("show", run_id, "--json")) == {"plain": "cancelled", "merge": "running"})
    assert statuses(cli("cancel", run_id, "--force", "--json")) == {"plain": "cancelled", "merge": "cancelled"}


def test_a_timeout_a_back_off_and_the_limit_on_suspension_need_no_other_process(fleet):
    run_id = fleet.cli.run(
        """
        steps:
          - {id: slow, script: sleep 999, timeoutMs: 200, continueOnFail: true,
             retryPolicy: {maxAttempts: 2, initialDelayMs: 100}}
          - {id: never, after: slow, wait: {event: PrMerged, match: {pr_number: 1}}}
        """,
        expect=3,
    ).json["id"]
    ended = wait_until(lambda: (shown := fleet.cli("show", run_id, "--json")).json["finishedAt"] and shown)
    assert (ended.steps["slow"]["attempts"], ended.steps["slow"]["error"][:22]) == (2, "timed out after 200 ms")
    assert "longer than suspendedStepTimeout (3s)" in ended.json["error"]


def test_a_budget_holds_across_workers(fleet, model):
    model.otherwise = lambda request: Answer("hello")
    before = len(model.requests)
    held = fleet.cli.run(
        f"""
        steps:
          - {{id: list, set: {list(range(12))}}}
          - {{id: each, after: list, forEach: list, concurrency: 2, steps: [{{id: ask, prompt: "Item {{{{item}}}}"}}]}}
        """,
        *("--budget", "0.045"),
        expect=3,
    )
    calls = len(model.requests) - before
    assert 5 <= calls <= 6
    assert held.json["costUsd"] == held.steps["each"]["costUsd"] == calls * CALL_MICROS / 1e6
    done = fleet.cli("resume", held.json["id"], "--budget", "5", "--json")
    assert (done.json["costUsd"], done.steps["each"]["costUsd"], len(model.requests) - before) == (0.12, 0.12, 12)


def test_an_agent_that_no_machine_has_is_still_refused_at_the_start(fleet):
    assert (
        'There is no agent "nobody"' in fleet.cli.run("steps: [{id: a, prompt: A, agentId: nobody}]", expect=2).stderr
    )


def test_runs_queue_under_a_limit(fleet):
    cli = fleet.cli
    step = 'echo in >> "$MARKS/line"; until test -e "$MARKS/next"; do sleep 0.02; done; echo out >> "$MARKS/line"'
    cli.write("line.yaml", f"concurrency: {{limit: 1}}\nsteps: [{{id: a, script: '{step}'}}]")
    first = cli.start("run", "line.yaml")
    fleet.wait_for_marks("line")
    second = cli.start("run", "line.yaml")
    assert any("queued behind run" in line for line in second.stderr)
    fleet.mark("next")
    for process in (first, second):
        cli.finish(process)
    assert fleet.marks("line") == ["in", "out", "in", "out"]


def test_a_server_fires_triggers_and_wakes_a_wait_and_runs_no_step_itself(fleet):
    cli = fleet.cli
    cli.write(
        "hook.yaml",
        """
        triggers: [webhook]
        steps:
          - {id: merged, wait: {event: PrMerged, match: {pr_number: 77}, since: run}, extras: {awaitApproval: true}}
          - {id: where, after: merged, script: 'echo "on $(basename "$PWD")" | tee /dev/stderr'}
        """,
    )
    cli("apply", "hook.yaml")
    server = Server(cli)
    token = cli("triggers", "rotate", "hook", "--json").json["token"]
    run_id = server.deliver(token, key="once").json()["runId"]
    server.deliver(token, key="once")
    wait_until(lambda: server.client.get(f"/api/v1/runs/{run_id}").json()["status"] == "suspended")
    cli("emit", "PrMerged", "-i", "pr_number=77")
    assert server.ended(run_id)["state"]["where"] in ("on a", "on b")
    assert "on " in server.client.get(f"/api/v1/runs/{run_id}/logs/stream").text
    assert len(cli("runs", "--template", "hook", "--json").json) == 1
    server.close()
    server.stop()
