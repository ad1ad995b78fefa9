import asyncio

import pytest

import stepwell
from stepwell.core.inputs import Typed
from tests.forks.conftest import text

pytestmark = pytest.mark.anyio

EDITED = """
inputs: [{key: tone, default: dry}, {key: size, default: s}]
steps:
  - {id: a, set: "{{tone}}", label: First}
  - {id: s, set: "{{size}}"}
  - {id: pick, after: a, switch: a}
  - {id: left, after: pick.default, set: 1}
  - {id: right, after: pick.other, set: right}
  - id: g
    after: [left, right]
    kind: join
    steps: [{id: x, set: x}, {id: y, after: x, set: why}]
  - {id: l1, set: 1, outputKey: log, reducer: append}
  - {id: l2, set: 2, outputKey: log, reducer: append}
  - {id: z, after: [l1, l2], set: "{{log}}"}
"""
AFTER_PICK = ["pick", "left", "right", "g"]


async def test_only_an_edit_that_can_change_a_result_counts(desk):
    first = await desk.start(EDITED, size="xl")
    l1 = "  - {id: l1, set: 1, outputKey: log, reducer: append}\n"
    for edited, expected in [
        (EDITED.replace("label: First}", "label: Other, timeoutMs: 9000} # A comment"), []),
        (EDITED.replace("[left, right]", "[right, left]").replace("set: x}", "set: x, label: X}"), []),
        (EDITED.replace("set: right", "set: changed"), []),
        (EDITED.replace("default: s}", "default: m}"), []),
        (EDITED.replace("default: dry", "default: warm"), ["a", *AFTER_PICK]),
        (EDITED.replace("pick.other", "pick.dry"), AFTER_PICK),
        (EDITED.replace("pick.default, set: 1", "pick.default, set: true"), ["left", "g"]),
        (EDITED.replace("set: why", "set: because"), ["g", "g/y"]),
        (EDITED.replace(", {id: y, after: x, set: why}", ""), ["g"]),
        (EDITED.replace(l1, "") + l1, ["z"]),
        (EDITED + "  - {id: new, after: a, set: 1}\n", ["new"]),
    ]:
        assert await desk.again(first, template=edited) == expected, edited
        assert (await desk.fork(first, template=edited)).state == (await desk.start(edited, size="xl")).state, edited


async def test_every_way_of_reading_a_value_counts(desk):
    desk.workspace.bodies.register(stepwell.body("acme.any")(lambda ctx: ctx.trigger["k"]))
    await desk.workspace.templates.apply(stepwell.TemplateText("steps: [{id: c, set: 1}]", "child.yaml"))
    first = await desk.start(
        """
        inputs: [{key: k}, {key: other}]
        steps:
          - {id: plain, set: "{{k}}"}
          - {id: scoped, set: "{{$trigger}}"}
          - {id: guarded, when: k is not defined, set: 1}
          - {id: computed, if: "_trigger['k' ~ ''] == 'x'"}
          - {id: list, forEach: k, set: 1}
          - {id: loop, repeat: {until: k != "", max: 2}, set: 1}
          - {id: group, steps: [{id: idle, set: 1}, {id: inner, set: "{{k}}"}]}
          - {id: call, bodyKey: flow.callPipeline, inputKeys: k, extras: {templateId: child}}
          - {id: plugin, bodyKey: acme.any}
          - {id: unread, set: "{{other}} {{$trigger.other}} {{$state}}", when: "_trigger.other != 'k'"}
          - {id: own_item, forEach: other, itemKey: k, steps: [{id: inner, set: "{{k}}"}]}
          - {id: shadowed, steps: [{id: k, set: 1}, {id: inner, after: k, set: "{{k}}"}]}
        """,
        k="a",
        other="b",
    )
    expected = ["plain", "scoped", "guarded", "computed", "list", "loop", "group", "group/inner", "call", "plugin"]
    assert await desk.again(first, values={"k": "x"}) == expected
    assert await desk.again(first, values={"k": "a"}) == []
    state = (await desk.fork(first, values={"k": "x"})).state
    assert (state["plugin"], state["group"]["inner"], state["computed"]) == ("x", "x", "true")


@pytest.mark.parametrize("patience", ["false", "true"])
async def test_mending_until_keeps_the_first_round(desk, patience):
    loop = f"""
    steps:
      - id: fix
        continueOnFail: {patience}
        repeat: {{until: "UNTIL", max: 3}}
        steps: [{{id: edit, script: "echo {{{{iteration}}}} | tee -a calls"}}]
    """
    first = await desk.start(loop.replace("UNTIL", "fix.edit.done"))
    assert desk.calls() == ["0"]
    for last, calls in [("0", []), ("1", ["1"])]:
        mended = await desk.fork(first, template=loop.replace("UNTIL", f"fix.edit == '{last}'"))
        assert (mended.status, mended.state, desk.calls()) == ("completed", {"fix": {"edit": last}}, calls)
    await desk.fork(mended, template=loop.replace("UNTIL", "true"))
    assert desk.calls() == ["0"]


async def test_a_state_key_takes_the_place_of_its_steps_output(desk):
    first = await desk.start("""
    steps:
      - {id: plan, set: {n: 1}, outputSchema: {type: object, required: [n]}}
      - {id: blind, after: plan, set: 1}
      - {id: reader, after: plan, set: "{{plan.n}}"}
      - {id: all, after: plan, set: "{{$state}}"}
      - {id: pick, after: plan, if: "true"}
      - {id: hidden, steps: [{id: inside, set: 1}]}
      - {id: broken, script: exit 1, continueOnFail: true}
      - {id: mend, after: broken, when: _stepErrors is defined, set: "{{broken?}}"}
    """)
    assert await desk.again(first, values={"plan": {"n": 2}}) == ["reader", "all"]
    forked = await desk.fork(first, values={"plan": Typed('{"n": 2}'), "broken": Typed("12")})
    assert (forked.state["reader"], forked.state["all"], forked.state["broken"]) == (2, {"plan": {"n": 2}}, "12")
    assert forked.state.keys().isdisjoint({"mend", "_stepErrors"})
    for values, cause in [
        ({"plna": 1}, 'no step reads it. Did you mean "plan"?'),
        ({"plan": {}}, "does not meet the outputSchema"),
        ({"plan": Typed("{")}, "gives JSON"),
        ({"pick": "false"}, 'the decision of "pick"'),
        ({"inside": 2}, "written within a group"),
    ]:
        assert cause in await desk.refusal(first, values=values)
    assert "would overwrite it" in await desk.refusal(first, "plan", values={"plan": {"n": 2}})


async def test_default_keys_and_mapped_inputs_are_read_too(desk):
    first = await desk.start(
        """
        inputs: [{key: who}, {key: content}, {key: idle}]
        triggers: [{event: manual, inputs: {greeting: "Hi {{who}}"}}]
        steps:
          - {id: space, bodyKey: messaging.createSpace, outputKey: space_id}
          - {id: post, after: space, bodyKey: messaging.postSpace}
          - {id: greet, set: "{{greeting}}"}
          - {id: pull, bodyKey: forge.getPr, continueOnFail: true, cwd: nowhere}
        """,
        who="you",
        content="hello",
        pr_number=1,
    )
    assert await desk.again(first, values={"content": "bye"}) == ["post"]
    assert await desk.again(first, values={"pr_number": 2}) == ["pull"]
    assert (await desk.fork(first, values={"who": "all"})).state["greet"] == "Hi all"
    assert "no step reads it" in await desk.refusal(first, values={"idle": 1})


async def test_no_approval_is_reused_for_other_values(desk):
    first = await desk.start(
        """
        inputs: [{key: stage}]
        steps:
          - {id: ok, bodyKey: human.gate}
          - {id: checks, steps: [{id: build, set: 1}, {id: ok, after: build, bodyKey: human.gate}]}
          - {id: deploy, after: [ok, checks], set: "{{stage}}"}
          - {id: aside, bodyKey: human.gate}
          - {id: tell, after: aside, set: "{{aside.decision}}"}
        """,
        stage="test",
    )
    first = await desk.approved(first)
    forked = await desk.fork(first, values={"stage": "live"})
    assert sorted(gate.step for gate in await desk.workspace.gates.waiting(forked.id)) == ["checks/ok", "ok"]
    forked = await desk.approved(forked)
    assert (forked.state["deploy"], forked.forked_from) == ("live", first.id)
    assert "the decision of" in await desk.refusal(first, values={"aside": {"decision": "rejected"}})


NESTED = """
steps:
  - {id: list, set: [p, q]}
  - {id: each, after: list, forEach: list, script: "echo {{item}} >> calls; test -e fine -o {{item}} = p",
     continueOnFail: true}
  - id: fix
    repeat: {until: iteration == 1, max: 3}
    steps:
      - {id: edit, script: "echo edit{{iteration}} >> calls", extras: {idempotent: false}}
      - {id: test, after: edit, script: "echo test{{iteration}} >> calls; test {{iteration}} = 1", continueOnFail: true}
finally:
  - {id: tidy, script: echo tidy >> calls}
"""


async def test_a_step_path_keeps_what_is_before_it_within(desk):
    first = await desk.start(NESTED)
    desk.calls()
    for start, calls in [("each[0]", ["p"]), ("fix[1]/test", ["test1"]), ("finally", [])]:
        assert (await desk.fork(first, start)).state == first.state
        assert desk.calls() == [*calls, "tidy"]
    assert "fix[1]/edit. If that may have its effect twice, add --yes" in await desk.refusal(first, "fix[0]/test")
    await desk.fork(first, "fix[0]/test", yes=True)
    assert desk.calls() == ["edit1", "test0", "test1", "tidy"]
    for start, cause in [("fxi", 'Did you mean "fix"?'), ("fix[2]", "no item or round 2"), ("fix/test", "fix[0]/")]:
        assert cause in await desk.refusal(first, start)
    assert "what is to differ" in await desk.refusal(first)

    (desk.folder / "fine").touch()
    mended = await desk.fork(first, failed=True)
    assert (desk.calls(), "_stepErrors" in mended.state) == (["q", "tidy"], False)
    assert "has failed" in await desk.refusal(mended, failed=True)


async def test_a_driven_run_is_refused_and_a_step_that_was_in_flight_needs_a_yes(desk):
    has_begun = asyncio.Event()

    @stepwell.body("acme.pay")
    async def pay(ctx):
        has_begun.set()
        await asyncio.Event().wait()

    desk.workspace.bodies.register(pay)
    child = stepwell.TemplateText("steps: [{id: pay, bodyKey: acme.pay}]", "child.yaml")
    await desk.workspace.templates.apply(child)
    call = "steps: [{id: call, bodyKey: flow.callPipeline, extras: {templateId: child, idempotent: false}}]"
    running = await desk.workspace.runs.start(stepwell.TemplateText(call, "t.yaml"))
    await has_begun.wait()
    assert "a process is driving it" in await desk.refusal(running, "call")
    desk.workspace.runs.pause(force=True)
    await running.wait()
    assert "call/pay. If that" in await desk.refusal(running, failed=True)


async def test_a_fork_is_bound_by_its_templates_concurrency(desk):
    limited = (
        "concurrency: {limit: 1, onLimit: skip}\nsteps: [{id: a, set: 1}, {id: ok, after: a, bodyKey: human.gate}]"
    )
    waiting = await desk.start(limited)
    assert f"run {waiting.id} has not ended" in await desk.refusal(waiting, "ok")
    queued = await desk.fork(waiting, template=limited.replace("skip", "queue"))
    assert (queued.status, f"queued behind run {waiting.id}" in queued.reason) == ("pending", True)
    await desk.approved(waiting)
    forked = await desk.approved(await (await desk.workspace.runs.resume(queued.id)).wait())
    assert (forked.status, forked.steps[0].reason) == ("completed", f"taken over from run {waiting.id}")


async def test_a_fork_that_another_process_takes_up_first_is_followed_to_its_end(desk, monkeypatch):
    first = await desk.start("steps: [{id: a, script: echo done}]")
    async with stepwell.Workspace(desk.folder, environment=desk.environment) as other:

        async def lose_the_race(run):
            await other.runs.resume(run.id)

        monkeypatch.setattr(desk.workspace._runtime.engine, "resume", lose_the_race)
        forked = await desk.fork(first, "a")
    assert (forked.status, forked.state, forked.forked_from) == ("completed", {"a": "done"}, first.id)


async def test_a_group_that_keeps_nothing_names_the_step_that_it_starts_from(desk):
    template = "steps: [{id: checks, steps: [{id: lint, set: old}, {id: test, after: lint, set: 1}]}]"
    run = await desk.start(template)
    preview = await desk.workspace.runs.preview_fork(run.id, template=text(template.replace("old", "new")))
    assert preview.runs_again == {"checks": 'all of it runs again, from "checks/lint": its definition has changed'}
