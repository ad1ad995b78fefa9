"""A small form of what `benchmarks/run --cluster` does in full."""

from tests.cluster.histories import histories_of


def test_a_fan_out_and_a_large_value_stay_out_of_the_history_which_continues_as_new(fleet):
    run = fleet.cli.run(
        """
        steps:
          - {id: large, script: "printf 'private-%0992d' $(seq 3000)"}
          - {id: list, after: large, script: seq 80}
          - {id: each, after: list, forEach: list, concurrency: 16, set: "private-{{item}}"}
          - {id: copy, after: each, set: "{{large}}"}
        """
    ).json
    assert run["state"]["each"] == [f"private-{n}" for n in range(1, 81)]
    assert (len(run["state"]["copy"]), run["steps"][2]["attempts"]) == (3_000_000, 80)

    histories = histories_of(fleet.temporal, run["id"])
    recorded = [event.SerializeToString() for history in histories for event in history.events]
    assert len(histories) >= 2
    assert max(map(len, recorded)) < 10_000
    assert not any(b"private" in event for event in recorded)
