"""Measures workers on a real PostgreSQL and Temporal, and prints Markdown. Start it with benchmarks/run --cluster."""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import psutil

from benchmarks.engine import MB, verdict
from tests.cluster.histories import histories_of
from tests.support.cluster import Cluster
from tests.support.postgres import Postgres
from tests.support.temporal import Temporal

SLOTS, SECONDS_OF_WORK = 4, 160
ITEMS, CHAIN = 10_000, 200
MOST_EVENTS, MOST_PAYLOAD = 51_200, 2 * 2**20

Row = tuple[str, str, str]


@contextmanager
def fleet(workers: int, settings: str = "") -> Iterator[Cluster]:
    """Each worker is a host of its own."""
    with (
        Temporal() as temporal,
        Postgres(fsync=True) as postgres,
        tempfile.TemporaryDirectory() as folder,
        Cluster(Path(folder), temporal, postgres.new_database(), settings, heartbeatTimeout="30s") as cluster,
    ):
        # With any PYTHON variable, it is the installed program, and no fork of a process that has loaded everything.
        cluster.work(*(f"host{number}" for number in range(workers)), env={"PYTHONUNBUFFERED": "1"})
        cluster.cli.run("steps: [{id: warm, script: 'true'}]")
        yield cluster


def timed(cluster: Cluster, template: str) -> tuple[float, dict[str, Any]]:
    """From when the run was stored to when it ended, with `stepwell run` watching."""
    cluster.cli.write("t.yaml", template)
    process = cluster.cli.start("run", "t.yaml", "--json")
    process.communicate()
    run = cluster.cli("show", "last", "--json").json
    assert run["status"] == "completed", run["error"]
    return (datetime.fromisoformat(run["finishedAt"]) - datetime.fromisoformat(run["startedAt"])).total_seconds(), run


def against(target: str, is_met: bool) -> str:
    return f"{target}: {verdict(is_met)}"


def fan_out(items: int, work: str) -> str:
    return f"steps: [{{id: xs, script: seq {items}}}, {{id: each, after: xs, forEach: xs, concurrency: 64, {work}}}]"


def scaling() -> Iterator[Row]:
    seconds = []
    for workers in (1, 4):
        with fleet(workers, f"maxConcurrentSteps: {SLOTS}") as cluster:
            seconds.append(timed(cluster, fan_out(SECONDS_OF_WORK, "script: sleep 1"))[0])
    gain = seconds[0] / seconds[1]
    work = f"{SECONDS_OF_WORK} one-second scripts, on one worker and on four, each with {SLOTS} slots"
    yield work, f"{seconds[0]:.1f} and {seconds[1]:.1f} s: {gain:.1f} times as fast", against("3 times", gain >= 3)


def items() -> Iterator[Row]:
    with fleet(2) as cluster:
        workers = [psutil.Process(worker.pid) for worker in cluster.workers]
        spent = -sum(sum(each.cpu_times()[:2]) for each in workers)
        seconds, run = timed(cluster, fan_out(ITEMS, 'set: "{{item}}"'))
        spent += sum(sum(each.cpu_times()[:2]) for each in workers)
        assert run["state"]["each"] == [str(number + 1) for number in range(ITEMS)]
        assert run["steps"][1]["attempts"] == ITEMS
        lengths = [len(history.events) for history in histories_of(cluster.temporal, run["id"])]
        yield (
            f"A fan-out of {ITEMS:,} empty items, on two workers",
            f"{seconds:.0f} s, {ITEMS / seconds:.0f} a second",
            "",
        )
        history = f"{sum(lengths):,} events in {len(lengths)} executions, the longest {max(lengths):,}"
        yield "Its history", history, against(f"under {MOST_EVENTS:,}", max(lengths) < MOST_EVENTS)
        memory = max(each.memory_info().rss for each in workers)
        yield (
            "The workers' share of it",
            f"{1000 * spent / ITEMS:.1f} ms of CPU an item; {memory / MB:.0f} MB each at most",
            "",
        )


def value() -> Iterator[Row]:
    with fleet(2) as cluster:
        make = f"printf %01000d $(seq {10 * MB // 1000})"
        seconds, run = timed(cluster, f"steps: [{{id: a, script: '{make}'}}, {{id: b, after: a, set: '{{{{a}}}}'}}]")
        assert len(run["state"]["b"]) == 10 * MB
        largest = max(event.ByteSize() for each in histories_of(cluster.temporal, run["id"]) for event in each.events)
        measured = f"{seconds:.1f} s; the largest event has {largest:,} bytes"
        yield (
            "A 10 MB value, made by one step and copied by the next",
            measured,
            against("under 2 MiB", largest < MOST_PAYLOAD),
        )


def chain() -> Iterator[Row]:
    with fleet(2) as cluster:
        steps = "".join(f", {{id: s{n}, after: s{n - 1}, set: {n}}}" for n in range(1, CHAIN))
        seconds, _ = timed(cluster, f"steps: [{{id: s0, set: 0}}{steps}]")
        yield f"A chain of {CHAIN} empty steps", f"{1000 * seconds / CHAIN:.0f} ms a step", ""


MEASURES: dict[str, Callable[[], Iterator[Row]]] = {each.__name__: each for each in (scaling, items, value, chain)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    names = parser.parse_args().only
    print(
        f"{os.cpu_count()} cores, at a load of {os.getloadavg()[0]:.1f}\n\n| Work | Measured | Target |\n|---|---|---|"
    )
    for name in names:
        for row in MEASURES[name]():
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
