import pytest

from tests.engine.bench import statuses, step

COUNT = """
    steps:
      - id: count
        bodyKey: act
        repeat: {until: "count.n == %d", max: 3}
        extras: {seconds: 10, usd: 0.25, output: {n: "{{iteration}}", before: "{{previous.n?}}"}}
        %s
      - {id: next, after: count, set: "{{count.n}}"}
"""


def test_rounds_run_in_turn_until_the_expression_holds(bench):
    run = bench.run(COUNT % (2, ""))
    assert bench.calls == [("count[0]", 0), ("count[1]", 10), ("count[2]", 20)]
    assert (run.state, run.usage.cost_usd) == ({"count": {"n": 2, "before": 1}, "next": 2}, 0.75)
    rounds = step(run, "count").detail.items
    assert [(each.detail.input, each.detail.output["before"]) for each in rounds[:2]] == [
        ({"iteration": 0}, ""),
        ({"iteration": 1}, 0),
    ]


def test_the_bound_fails_the_step_and_a_retry_gives_as_many_rounds_again(bench):
    assert "`count.n == 4` is still false after 3 rounds" in bench.run(COUNT % (4, "")).error
    assert bench.retry().state["next"] == 4
    assert bench.called == [f"count[{n}]" for n in range(5)]


def test_under_continue_on_fail_the_last_output_stands(bench):
    state = bench.run(COUNT % (4, "continueOnFail: true")).state
    assert (state["next"], list(state["_stepErrors"]), "_itemErrors" in state) == (2, ["count"], False)


def test_a_crash_repeats_only_the_round_in_flight(bench):
    bench.start(COUNT % (2, ""))
    bench.wait(15)
    bench.crash()
    assert bench.resume().state["count"] == {"n": 2, "before": 1}
    assert bench.called == ["count[0]", "count[1]", "count[1]", "count[2]"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("extras: {fail: 1}, repeat: {until: 'true', max: 2}", "round 0: failure 1"),
        ("repeat: {until: a.missing, max: 2}", "repeat.until `a.missing` cannot be evaluated"),
    ],
)
def test_a_failed_round_or_an_unreadable_until_ends_the_loop(bench, keys, message):
    assert message in step(bench.run(f"steps: [{{id: a, bodyKey: act, {keys}}}]"), "a").error
    assert bench.called == ["a[0]"]


def test_a_router_takes_the_route_of_its_last_round(bench):
    run = bench.run("""
        steps:
          - id: pick
            if: iteration > 0
            repeat: {until: "pick == 'true' and _steps.pick.status == 'completed'", max: 5}
          - {id: yes, after: pick.true, set: 1}
          - {id: no, after: pick.false, set: 1}
    """)
    assert statuses(run) == {"pick": "completed", "yes": "completed", "no": "skipped"}


def test_so_does_one_that_ran_out_of_rounds_under_continue_on_fail(bench):
    run = bench.run("""
        steps:
          - {id: pick, if: iteration > 0, repeat: {until: "false", max: 2}, continueOnFail: true}
          - {id: yes, after: pick.true, set: 1}
    """)
    assert statuses(run) == {"pick": "failed", "yes": "completed"}


def test_a_group_sees_what_its_step_sees_and_outputs_only_its_own_state(bench):
    run = bench.run(
        """
        inputs: [{key: who}]
        steps:
          - {id: list, set: [a, b]}
          - {id: shadowed, after: list, set: outer}
          - id: each
            after: shadowed
            forEach: list
            itemKey: letter
            steps:
              - {id: first, set: ["{{who}}", "{{letter}}", "{{shadowed}}", "{{$run.id}}", "{{$steps.list.status}}"]}
              - {id: own, after: first, outputKey: shadowed, set: inner}
              - {id: pairs, after: own, forEach: list, set: "{{letter}}{{item}} {{shadowed}}"}
    """,
        {"who": "me"},
    )
    assert run.state["shadowed"] == "outer"
    assert run.state["each"][1] == {
        "first": ["me", "b", "outer", run.id, "completed"],
        "shadowed": "inner",
        "pairs": ["ba inner", "bb inner"],
    }


def test_an_inner_loop_does_not_take_the_outer_previous_for_its_own(bench):
    run = bench.run("""
        steps:
          - id: outer
            repeat: {until: round == 1, max: 2, indexKey: round}
            steps:
              - {id: handed, set: "{{previous.inner?}}"}
              - {id: inner, set: "{{previous?}}<{{round}}.{{iteration}}>", repeat: {until: iteration == 1, max: 2}}
    """)
    assert run.state == {"outer": {"handed": "<0.0><0.1>", "inner": "<1.0><1.1>"}}


def test_a_retry_goes_on_within_the_group_that_failed(bench):
    template = "steps: [{id: g, steps: [{id: a, bodyKey: act}, {id: b, after: a, bodyKey: act, extras: {fail: 1}}]}]"
    assert bench.run(template).error == 'step "g" failed: step "b" failed: failure 1'
    assert bench.retry().state == {"g": {"a": "a", "b": "b"}}
    assert bench.called == ["a", "b", "b"]


def test_a_last_loop_that_wrote_nothing_leaves_the_outputs_to_the_step_before(bench):
    run = bench.run("""
        steps:
          - {id: first, set: 1}
          - {id: loop, after: first, bodyKey: act, extras: {fail: 1}, continueOnFail: true,
             repeat: {until: "true", max: 2}}
    """)
    assert (run.status, run.outputs) == ("completed", {"first": 1})
