import asyncio

import pytest

import stepwell
from stepwell.app.ticketing import Ticketing
from stepwell.core import limits
from stepwell.core.errors import StoreError
from tests.support.cli import PATIENCE_SECONDS
from tests.tickets.scenes import awaiting, event_types, outcome, resumed, template

pytestmark = pytest.mark.anyio


def ending(verb, ticket, result=None, **keys):
    return {"id": verb, "bodyKey": f"ticket.{verb}", "extras": {"ticketId": ticket, "result": result}, **keys}


async def create(workspace, count):
    return [each.id for each in await asyncio.gather(*(workspace.tickets.create("Fix it") for _ in range(count)))]


async def test_a_run_creates_tickets_and_gets_their_results(workspace):
    await workspace.tickets.create("Whole")
    extras = {"title": "{{item}}", "body": "Part {{index}}", "assignee": "coder", "parent": 1}
    run = await workspace.run(
        template(
            {"id": "parts", "set": ["a", "b", 3]},
            {"id": "ids", "after": "parts", "forEach": "parts", "bodyKey": "ticket.create", "extras": extras},
            awaiting("{{ids}}", after="ids"),
        )
    )
    assert run.reason == 'step "wait" waits: until tickets T-2, T-3, T-4 have ended'
    a, b, c = run.state["ids"]
    made = await workspace.tickets.get(c)
    assert (made.title, made.body, made.assignee, made.parent) == ("3", "Part 2", "coder", "T-1")
    assert (made.origin, made.run_id) == ("pipeline", run.id)
    assert (await workspace.events.newest(limit=1))[0].chain_depth == 1

    assert (await workspace.tickets.cancel(c)).runs_to_resume == ()
    assert (await workspace.tickets.fail(b, "no")).runs_to_resume == ()
    assert (await resumed(workspace, run)).status == "suspended"
    assert (await workspace.tickets.complete(a, {"pr": 7})).runs_to_resume == (run.id,)
    expected = [outcome(a, "done", {"pr": 7}), outcome(b, "failed", "no"), outcome(c, "cancelled")]
    assert (await resumed(workspace, run)).state["wait"] == expected


@pytest.mark.parametrize(
    ("named", "numbers"),
    [([], []), ("", []), ("T-2", [2]), (2, [2]), ([2, "t1", "T-2"], [2, 1, 2]), ("T-1\r\nT-2\n", [1, 2])],
)
async def test_ended_tickets_return_at_once_however_they_are_named(workspace, named, numbers):
    for ticket in await create(workspace, 2):
        await workspace.tickets.complete(ticket)
    for ids in (named, "{{ids}}"):
        run = await workspace.run(template(awaiting(ids)), {"ids": named})
        assert run.state["wait"] == [outcome(f"T-{number}") for number in numbers]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (awaiting(["T-1", "T-8", "T-9"]), 'there is no ticket "T-8", nor 1 more of those named.'),
        (awaiting(["T-1", "soon"]), 'there is no ticket "soon".'),
        (awaiting("{{map}}"), "extras.ticketIds must be a list"),
        (awaiting("{{many}}"), "more than the limit of 100,000 tickets"),
        (ending("complete", "T-9"), 'there is no ticket "T-9".'),
        (ending("cancel", "T-1"), "ticket T-1 has ended as done"),
        ({"id": "make", "bodyKey": "ticket.create", "extras": {"title": "{{absent?}}"}}, "title is empty"),
    ],
)
async def test_a_refusal_fails_the_step_without_a_retry(workspace, step, message):
    await workspace.tickets.complete(*await create(workspace, 1))
    inputs = {"map": {"id": "T-1"}, "many": "1 " * (limits.ITEMS + 1)}
    run = await workspace.run(template(step | {"retryPolicy": {"maxAttempts": 2, "initialDelayMs": 0}}), inputs)
    assert message in run.error
    assert run.steps[0].attempts == 1


@pytest.mark.parametrize(("verb", "method"), [("create", "create"), ("complete", "end"), ("cancel", "end")])
async def test_a_body_that_runs_again_has_its_effect_once(workspace, monkeypatch, verb, method):
    await create(workspace, 1)
    real, seen = getattr(Ticketing, method), []

    async def lose_the_first_answer(*arguments, **keys):
        answer = await real(*arguments, **keys)
        seen.append(await event_types(workspace))
        if len(seen) == 1:
            raise StoreError("the answer was lost")
        return answer

    monkeypatch.setattr(Ticketing, method, lose_the_first_answer)
    step = ending(verb, 1, "r", retryPolicy={"maxAttempts": 2, "initialDelayMs": 0})
    run = await workspace.run(template(step | {"extras": {"title": "New"}} if verb == "create" else step))
    first, second = seen
    assert (run.status, list(run.warnings), second) == ("completed", [], first)
    assert len(first) > 1


async def test_a_step_warns_of_a_run_that_it_woke_and_of_a_result_that_came_second(workspace):
    await create(workspace, 1)
    waiting = await workspace.run(template(awaiting("T-1")))
    (woke,) = (await workspace.run(template(ending("complete", "T-1", "first")))).warnings
    (second,) = (await workspace.run(template(ending("complete", "T-1", "second")))).warnings
    assert woke.endswith(f"stepwell resume {waiting.id}")
    assert "another result, which stands" in second
    assert (await resumed(workspace, waiting)).state["wait"] == [outcome("T-1", result="first")]


async def test_a_run_that_this_process_drives_goes_on(workspace):
    has_waited = asyncio.Event()

    @stepwell.body("test.hold")
    async def hold(_):
        await has_waited.wait()

    @stepwell.body("test.release")
    async def release(_):
        has_waited.set()

    workspace.bodies.register(hold)
    workspace.bodies.register(release)
    await create(workspace, 1)
    steps = ({"id": "hold", "bodyKey": "test.hold"}, {"id": "release", "after": "wait", "bodyKey": "test.release"})
    commits = asyncio.Queue()
    with workspace.runs.watching(commits.put_nowait):
        handle = await workspace.runs.start(template(awaiting("T-1"), *steps))
        while not any(step.status == "suspended" for step in (await workspace.runs.get(handle.id)).steps):
            await commits.get()
    assert (await workspace.tickets.complete("T-1")).runs_to_resume == ()
    assert (await asyncio.wait_for(handle.wait(), PATIENCE_SECONDS)).status == "completed"


async def test_a_ticket_that_ends_before_the_suspension_is_stored_wakes_the_step(cli, workspace, monkeypatch):
    await create(workspace, 1)
    watch = Ticketing.watch

    async def watch_and_be_overtaken(*arguments):
        if unended := await watch(*arguments):
            async with stepwell.Workspace(cli.folder, environment=cli.environment) as other:
                assert (await other.tickets.complete("T-1", "early")).runs_to_resume == ()
        return unended

    monkeypatch.setattr(Ticketing, "watch", watch_and_be_overtaken)
    assert (await workspace.run(template(awaiting("T-1")))).state["wait"] == [outcome("T-1", result="early")]


async def test_items_and_child_runs_are_woken_each_by_their_own_ticket(workspace):
    ids = await create(workspace, 2)
    await workspace.templates.apply(template(awaiting("{{item}}"), name="kid"))
    call = {"bodyKey": "flow.callPipeline", "inputKeys": ["item"], "extras": {"templateId": "kid"}}
    both = template(awaiting("{{item}}", forEach="ids"), {"id": "kids", "forEach": "ids", **call})
    run = await workspace.run(both, {"ids": ids})

    assert (await workspace.tickets.complete("T-2")).runs_to_resume == (run.id,)
    halfway = await resumed(workspace, run)
    assert (halfway.reason.count("T-1"), halfway.reason.count("T-2")) == (2, 0)
    await workspace.tickets.complete("T-1")
    state = (await resumed(workspace, run)).state
    assert state["wait"] == [kid["wait"] for kid in state["kids"]] == [[outcome("T-1")], [outcome("T-2")]]


@pytest.mark.parametrize("in_child", [False, True])
@pytest.mark.parametrize("ended_meanwhile", [0, 1, 2])
async def test_a_retried_run_learns_what_ended_while_it_had_failed(workspace, in_child, ended_meanwhile):
    ids = await create(workspace, 2)
    await workspace.templates.apply(template(awaiting(ids), name="kid"))
    call = {"id": "call", "bodyKey": "flow.callPipeline", "extras": {"templateId": "kid"}}
    tries = []

    @stepwell.body("test.flaky")
    async def flaky(ctx):
        if not tries and ctx.wakeups is None:
            return stepwell.StepResult.suspend("break")
        tries.append(ctx.attempt)
        return stepwell.StepResult.failed("broken") if len(tries) == 1 else None

    workspace.bodies.register(flaky)
    run = await workspace.run(template(call if in_child else awaiting(ids), {"id": "flaky", "bodyKey": "test.flaky"}))
    await workspace.runs.wake(run.id, "break")
    assert (await resumed(workspace, run)).status == "failed"
    for ticket in ids[:ended_meanwhile]:
        assert (await workspace.tickets.complete(ticket)).runs_to_resume == ()

    run = await (await workspace.runs.retry(run.id)).wait()
    for ticket in ids[ended_meanwhile:]:
        assert run.status == "suspended"
        await workspace.tickets.complete(ticket)
        run = await resumed(workspace, run)
    assert run.state.get("call", run.state)["wait"] == [outcome("T-1"), outcome("T-2")]


async def test_a_ticket_outlives_the_run_that_made_it_and_waited_for_it(workspace):
    make = {"id": "make", "bodyKey": "ticket.create", "extras": {"title": "Fix it"}}
    run = await workspace.run(template(make, awaiting("{{make}}", after="make")))
    await workspace.runs.cancel(run.id)
    await workspace.upkeep.prune(keep=0)
    assert await workspace.runs.newest() == []
    done = await workspace.tickets.complete("T-1")
    assert (done.status, done.run_id, done.runs_to_resume) == ("done", run.id, ())


@pytest.mark.own_database
async def test_the_work_for_each_ticket_does_not_grow_with_their_number(workspace):
    stores = workspace._runtime.stores

    async def instructions_each(count):
        ids, ticks = await create(workspace, count), []
        await stores.database.write(
            lambda c: c.connection.driver_connection.set_progress_handler(lambda: ticks.append(1), 10)
        )
        run = await workspace.run(template(awaiting("{{ids}}")), {"ids": ids})
        await asyncio.gather(*map(workspace.tickets.complete, ids))
        assert len(await stores.runs.signals(run.id, 0)) == 1
        assert (await resumed(workspace, run)).state["wait"] == list(map(outcome, ids))
        return len(ticks) / count

    few = await instructions_each(100)
    assert 0 < await instructions_each(2000) < few * 1.5


async def test_a_step_chooses_the_status_that_its_ticket_starts_in(workspace):
    await workspace.run(
        template({"id": "a", "bodyKey": "ticket.create", "extras": {"title": "A", "status": "backlog"}})
    )

    assert (await workspace.tickets.get("T-1")).status == "backlog"


async def test_ids_may_have_commas_between_them(workspace):
    for ticket in await create(workspace, 3):
        await workspace.tickets.complete(ticket)

    run = await workspace.run(template(awaiting("T-2, T-1,3")))

    assert run.state == {"wait": [outcome("T-2"), outcome("T-1"), outcome("T-3")]}
