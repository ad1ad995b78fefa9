"""Each cause that the engine has for a halt is told by its kind, at the innermost step."""

import pytest

from stepwell.app.lookup import find_run
from stepwell.app.obstacles import obstacles_of
from stepwell.app.origins import origin_of

GATE = "{id: ok, bodyKey: human.gate, prompt: Ship it}"


def ask(office, question, run_id):
    async def within(workspace):
        return await question(workspace._runtime, await find_run(workspace._runtime, run_id))

    return office.do(within)


def told(office, run):
    return [(each.kind, each.step, each.others) for each in ask(office, obstacles_of, run.id)]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("{id: a, script: exit 1, continueOnFail: true}, {id: b, after: a, script: exit 1}", [("failed", "b", 0)]),
        (
            "{id: n, set: [1]}, {id: g, after: n, forEach: n, steps: [{id: a, script: exit 1}]}",
            [("failed", "g[0]/a", 0)],
        ),
        ("{id: g, timeoutMs: 1, steps: [{id: a, wait: 1h}]}", [("failed", "g", 0)]),
        ("{id: a, set: 1, repeat: {until: a == 2, max: 2}}", [("outOfRounds", "a", 0)]),
        ("{id: a, if: 'false'}, {id: z, after: a.true, kind: terminal}", [("noTerminal", None, 0)]),
        ("{id: a, wait: {event: PrMerged}}", [("event", "a", 0)]),
        (
            "{id: t, bodyKey: ticket.create, extras: {title: Do}}, "
            "{id: a, after: t, bodyKey: ticket.await, extras: {ticketIds: '{{t}}'}}",
            [("tickets", "a", 0)],
        ),
        (
            "{id: n, set: [1, 2, 3, 4, 5]}, {id: ok, after: n, forEach: n, bodyKey: human.gate, prompt: Go}",
            [("gate", "ok[0]", 0), ("gate", "ok[1]", 0), ("gate", "ok[2]", 2)],
        ),
        ("{id: a, set: 1}", []),
    ],
)
def test_the_cause(office, steps, expected):
    assert told(office, office.run(f"steps: [{steps}]")) == expected


def test_a_gate_that_waited_too_long_and_one_that_was_rejected(office):
    text = f"steps: [{{id: g, steps: [{GATE}, {{id: z, after: ok, kind: terminal}}]}}]"
    run = office.run(text)
    origin = ask(office, origin_of, run.steps[0].child_run_id)
    assert (origin.root_run_id, origin.step, origin.is_of_stored_template) == (run.id, "g", False)
    office.do(lambda workspace: workspace.gates.reject(run.id, "g/ok", reason="too soon"))
    rejected, ended = ask(office, obstacles_of, office.resume(run).id)
    assert (rejected.kind, rejected.step, rejected.message) == ("rejected", "g/ok", "too soon")
    assert (ended.kind, ended.step) == ("noTerminal", "g")

    run = office.run(text)
    office.configure(suspendedStepTimeout="1ms")
    assert told(office, office.resume(run)) == [("waitedTooLong", "g/ok", 0)]


def test_a_cancel_cuts_short_every_step_below_one_that_is_not_idempotent(office):
    run = office.run(f"steps: [{{id: g, extras: {{idempotent: false}}, steps: [{GATE}]}}, {GATE}]")
    office.do(lambda workspace: workspace.runs.cancel(run.id))
    assert told(office, run) == [("interrupted", "g/ok", 0)]


def test_the_daily_budget_says_when_it_lets_go(office):
    office.configure(dailyBudgetUsd=0.01)
    run = office.run("steps: [{id: a, prompt: One}, {id: b, after: a, prompt: Two}]")
    (held,) = ask(office, obstacles_of, run.id)
    assert (held.kind, held.step, held.budget.scope_type, held.budget.left_micros) == ("budget", "b", "day", 0)
    assert held.until % 86_400_000 == 0


def test_a_plugins_wait_and_its_absence(office):
    body = "@stepwell.body('own.wait')\ndef wait(context):\n    return stepwell.StepResult.suspend('go')"
    office.cli.write("plugin.py", f"import stepwell\n{body}")
    office.configure(plugins=["plugin.py"])
    run = office.run("steps: [{id: a, bodyKey: own.wait}, {id: b, after: a, bodyKey: own.wait}]")
    (waits,) = ask(office, obstacles_of, run.id)
    assert (waits.kind, waits.awaited, waits.run_id) == ("wakeup", ("go",), run.id)
    office.configure()
    office.do(lambda workspace: workspace.runs.wake(run.id, "go"))
    assert told(office, office.resume(run)) == [("plugin", "a", 0)]


def test_a_run_whose_process_was_killed(cli, office):
    cli.write("t.yaml", "steps: [{id: pay, script: kill -9 $PPID, extras: {idempotent: false}}]")
    cli("run", "t.yaml", expect=-9)
    run = office.do(lambda workspace: workspace.runs.get("last"))
    assert told(office, run) == [("ownerless", None, 0)]
    assert told(office, office.resume(run)) == [("interrupted", "pay", 0)]
