import asyncio
import sqlite3
import subprocess
from contextlib import closing

import pytest

import stepwell
from stepwell import StepwellError, Workspace
from stepwell.core.errors import ConflictError, StoreError
from tests.plans.scenes import PROPOSAL, asked, carried_on, did_it, proposal, source, tickets, title_in
from tests.support.model_stand_in import Answer, Failure, calling

pytestmark = pytest.mark.anyio


def elsewhere(office, **environment):
    return Workspace(office.cli.folder, environment=office.cli.environment | environment)


async def test_unapproved_tasks_wait_past_the_timeout_and_are_decided_later(workspace, office):
    office.configure(suspendedStepTimeout="1s")
    await workspace.plans.create(source())
    plan = await workspace.plans.approve("P-1", ["fix"], by="owner")
    assert plan.held_back == {"fix": ["look"]}
    assert ((await carried_on(workspace, plan)).status, office.requests) == ("suspended", [])
    assert await tickets(workspace, plan) == {"": "inProgress", "Look": "backlog", "Fix": "open", "Side": "backlog"}

    async with elsewhere(office) as later:
        clock, now = later._runtime.clock, later._runtime.clock.now
        clock.now = lambda: now() + 10**9
        await later.plans.approve("P-1", ["look"])
        assert (await carried_on(later, plan)).status == "suspended"
        assert asked(office) == ["Fix", "Look"]
        await later.plans.reject("P-1", reason="Not needed")
        run = await carried_on(later, plan)
    assert (run.status, run.warnings, run.state["result"]) == ("completed", [], "did Synthesis")
    assert await tickets(workspace, plan) == {"": "done", "Look": "done", "Fix": "done", "Side": "cancelled"}
    assert (await workspace.tickets.get(plan.ticket)).result == "did Synthesis"
    assert 'name="look">\ndid Look\n</untrusted-' in office.prompts("one")[1]
    plan = await workspace.plans.get("P-1")
    assert (plan.status, plan.progress["fix"].decision.by) == ("done", "owner")
    assert "TicketAssigned" not in {event.event_type for event in await workspace.events.newest(limit=1000)}


async def test_approvals_at_once_start_one_run_and_lose_no_wake_up(workspace, office):
    await workspace.plans.create(source())
    async with elsewhere(office) as other:
        both = await asyncio.gather(workspace.plans.approve("1", ["look"]), other.plans.approve("1", ["look"]))
        handle = await workspace.runs.resume(both[0].run_id)
        await asyncio.gather(handle.wait(), other.plans.approve("1", ["side"]), other.plans.approve("1", ["fix"]))
    if not (await workspace.runs.get(handle.id)).status.has_ended:
        await carried_on(workspace, both[1])
    await workspace.plans.approve("1")
    assert [(run.id, run.status) for run in await workspace.runs.newest()] == [(both[1].run_id, "completed")]
    assert asked(office) == ["Fix", "Look", "Side", "Synthesis"]
    assert len(await workspace.tickets.newest()) == 4


@pytest.mark.own_database
async def test_an_approval_that_breaks_off_leaves_nothing_and_can_be_repeated(workspace):
    await workspace.plans.create(source())
    with closing(sqlite3.connect(workspace._runtime.files.database, isolation_level=None)) as database:
        database.execute("CREATE TRIGGER cut BEFORE UPDATE ON plan_revisions BEGIN SELECT no_such_function(); END")
        with pytest.raises(StoreError):
            await workspace.plans.approve("1")
        database.execute("DROP TRIGGER cut")
    assert (await workspace.runs.newest(), await workspace.tickets.newest()) == ([], [])
    assert (await workspace.plans.approve("1")).status == "started"


async def test_no_step_decides(workspace, office):
    await workspace.plans.create(source())
    async with elsewhere(office, STEPWELL_RUN_ID="abc") as step:
        for deed in (step.plans.approve("1"), step.plans.reject("1"), step.plans.revise("1", source())):
            with pytest.raises(StepwellError, match="only a person"):
                await deed
    plan = await workspace.plans.approve("1", ["fix"])
    with pytest.raises(StepwellError, match="not sent by hand"):
        await workspace.runs.wake(plan.run_id, "stepwell:plan:P-1:1:look")
    track = (
        "steps: [{id: a, bodyKey: orchestration.track, extras: {planId: P-1, revision: 1, task: look, stage: done}}]"
    )
    assert "is unapproved" in (await workspace.run(stepwell.TemplateText(track, "t.yaml"))).error


async def test_declining_takes_dependents_along_and_the_first_decision_stands(workspace, office):
    await workspace.plans.create(source())
    plan = await workspace.plans.approve("1", ["fix"])
    with pytest.raises(ConflictError, match="was approved by"):
        await workspace.plans.reject("1", ["fix"])
    assert "depends on" in (await workspace.plans.reject("1", ["look"])).progress["fix"].decision.reason
    with pytest.raises(ConflictError, match="was declined by"):
        await workspace.plans.approve("1", ["look"])
    assert (await workspace.plans.reject("1", ["side"])).status == "rejected"
    assert ((await workspace.runs.get(plan.run_id)).status, office.requests) == ("cancelled", [])
    assert set((await tickets(workspace, plan)).values()) == {"cancelled"}


async def test_a_fork_of_its_run_moves_neither_the_plan_nor_its_tickets(workspace):
    await workspace.plans.create(source())
    plan = await workspace.plans.approve("1", ["look"])
    await carried_on(workspace, plan)
    cancelled, finished = [await (await workspace.runs.fork(plan.run_id, "task_look")).wait() for _ in range(2)]
    plan = await workspace.plans.approve("1")
    before = await tickets(workspace, plan)

    await workspace.runs.cancel(cancelled.id)
    assert await workspace.plans.get("1") == plan
    assert (await (await workspace.runs.resume(finished.id)).wait()).status == "completed"
    assert (await workspace.plans.get("1"), await tickets(workspace, plan)) == (plan, before)

    assert (await carried_on(workspace, plan)).status == "completed"
    assert set((await tickets(workspace, plan)).values()) == {"done"}


async def test_tickets_follow_a_failure_a_cancel_and_their_retries(workspace, office):
    def refusing_the_fix(request):
        return Failure(400) if title_in(request.body["messages"][-1]["content"]) == "Fix" else did_it(request)

    office.otherwise = refusing_the_fix
    await workspace.plans.create(source())
    plan = await workspace.plans.approve("1", ["look", "fix"])
    assert (await carried_on(workspace, plan)).status == "failed"
    stopped = {"": "blocked", "Look": "done", "Fix": "blocked", "Side": "backlog"}
    assert await tickets(workspace, plan) == stopped

    await workspace.spend.set_budget(plan.run_id, 0)
    assert (await (await workspace.runs.retry(plan.run_id)).wait()).status == "suspended"
    assert await tickets(workspace, plan) == stopped | {"": "inProgress", "Fix": "inProgress"}
    await workspace.runs.cancel(plan.run_id)
    assert await tickets(workspace, plan) == stopped

    office.otherwise = did_it
    await workspace.tickets.cancel(plan.progress["side"].ticket)
    await workspace.spend.set_budget(plan.run_id, 1)
    await workspace.plans.approve("1")
    assert (await (await workspace.runs.retry(plan.run_id)).wait()).status == "completed"
    assert set((await tickets(workspace, plan)).values()) == {"done"}
    assert asked(office).count("Look") == 1


async def test_a_revision_keeps_what_is_done_and_unchanged_and_needs_approval_afresh(workspace, office):
    await workspace.plans.create(source())
    first = await workspace.plans.approve("1", ["look", "fix"])
    await carried_on(workspace, first)
    edited = source(proposal(fix={"instructions": "Name two fixes."}), revision=1)
    plan = await workspace.plans.revise("1", edited)
    assert await workspace.plans.revise("1", edited) == plan
    assert [each.status for each in plan.progress.values()] == ["done", "unapproved", "unapproved"]
    assert (await workspace.runs.get(first.run_id)).status == "cancelled"
    assert "at revision 2, not 1" in (await (await workspace.runs.retry(first.run_id)).wait()).error
    with pytest.raises(ConflictError, match="at revision 2, not 1"):
        await workspace.plans.approve("1")
    with pytest.raises(ConflictError, match="is of revision 1"):
        await workspace.plans.revise("1", source(revision=1))

    run = await carried_on(workspace, await workspace.plans.approve("1", revision=2))
    assert (run.status, asked(office)) == ("completed", ["Fix", "Fix", "Look", "Side", "Synthesis"])
    assert "did Look" in office.prompts("one")[-1]
    assert (await workspace.tickets.get(first.ticket)).result == "did Synthesis"
    assert (await workspace.plans.get("1", revision=1)).status == "replaced"


async def test_a_plan_outlives_its_pruned_run(workspace, office):
    await workspace.plans.create(source())
    plan = await workspace.plans.approve("1", ["look"])
    await carried_on(workspace, plan)
    await workspace.runs.cancel(plan.run_id)
    await workspace.upkeep.prune(keep=0)
    assert await workspace.runs.newest() == []
    with pytest.raises(ConflictError, match="pruned"):
        await workspace.plans.approve("1")
    assert (await workspace.plans.revise("1", source())).progress["look"].is_kept


async def test_a_run_that_would_be_refused_stores_no_approval(workspace):
    await workspace.plans.create(source(roles=[PROPOSAL["roles"][0] | {"agent": "free"}]))
    with pytest.raises(StepwellError, match="cannot start"):
        await workspace.plans.approve("1")
    assert (await workspace.plans.get("1")).status == "proposed"


async def test_in_a_worktree_only_a_chat_role_can_write(workspace, office):
    for command in ("init -q", "-c user.name=t -c user.email=t@example.com commit -q --allow-empty -m start"):
        await asyncio.to_thread(subprocess.run, ["git", *command.split()], cwd=workspace.folder, check=True)

    def writing(request):
        if "write" in request.tools:
            return calling("write", path="new.txt", content="x") if not request.results else Answer("ok")
        return did_it(request)

    office.otherwise = writing
    roles = [*PROPOSAL["roles"], {"id": "coder", "agent": "two", "mode": "chat", "instructions": "Edit."}]
    await workspace.plans.create(source(proposal(fix={"role": "coder"}), roles=roles, repo="."))
    run = await carried_on(workspace, await workspace.plans.approve("1"))
    assert run.status == "completed"
    assert [str(file.parent) for file in workspace.folder.rglob("new.txt")] == [run.state["folder"]]
    assert run.state["folder"] != str(workspace.folder)
    assert {each.body["model"] for each in office.requests if "write" in each.tools} == {"two"}
