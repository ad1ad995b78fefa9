"""Records histories of today's workflow, for every later one to replay: python -m tests.cluster.record NAME

Run it after each change to the workflow, under a new name. Old recordings stay for as long as a run may be that old.
"""

import json
import socket
import sys
import tempfile
from pathlib import Path

from tests.cluster.histories import histories_of
from tests.support.cluster import Cluster
from tests.support.postgres import Postgres
from tests.support.temporal import Temporal

RECORDED = Path(__file__).with_name("recorded")


def gate_and_timer(cluster):
    cluster.cli.run("steps: [{id: a, wait: 200ms}, {id: ok, after: a, bodyKey: human.gate, prompt: On?}]", expect=3)
    cluster.cli("approve", "last", "ok")


def withdrawn(cluster):
    cluster.cli.run("steps: [{id: a, queue: nobody, set: 1}, {id: b, script: exit 1}]", expect=1)


def continued(cluster):
    cluster.cli.run("steps: [{id: xs, script: seq 14}, {id: each, after: xs, forEach: xs, concurrency: 2, set: 1}]")


def drain_given_up(cluster):
    cluster.cli.run(
        """
        steps:
          - {id: long, script: sleep 13}
          - {id: xs, script: seq 18}
          - {id: each, after: xs, forEach: xs, concurrency: 1, set: 1}
        """
    )


def lost_worker_and_host(cluster):
    cluster.cli.write(
        "t.yaml",
        """
        steps:
          - {id: a, script: 'echo {{$run.dir}} >> "$MARKS/began"; sleep 99', continueOnFail: true}
          - {id: b, after: a, when: "exists('x')", set: 1}
        """,
    )
    running = cluster.cli.start("run", "t.yaml")
    cluster.wait_for_marks("began")
    cluster.work("b")
    cluster.workers[0].kill()
    cluster.cli.finish(running, expect=1)


def turn_on_another_host(cluster):
    cluster.work("c", queues=["own"])
    cluster.cli.run(
        """
        steps:
          - {id: a, queue: own, script: 'touch {{$run.dir}}/x'}
          - {id: b, after: a, cwd: "{{$run.dir}}", when: "exists('x')", set: 1}
        """
    )


def fork_errand(cluster):
    cluster.cli("fork", "last", "--from", "b")
    return "errand-"


PLAYS = (gate_and_timer, withdrawn, continued, drain_given_up, lost_worker_and_host, turn_on_another_host, fork_errand)


def record(name):
    folder = RECORDED / name
    folder.mkdir(parents=True)
    with Temporal() as temporal, Postgres() as postgres, tempfile.TemporaryDirectory() as scratch:
        timeouts = {"heartbeatTimeout": "3s", "hostTimeout": "1s", "maxHistoryEvents": 100}
        with Cluster(Path(scratch), temporal, postgres.new_database(), **timeouts) as cluster:
            for host in "abc":
                cluster.host(host).write(".stepwell/host", host)
            cluster.work("a")
            for play in PLAYS:
                name = play(cluster) or cluster.cli("show", "last", "--json").json["id"]
                for number, history in enumerate(histories_of(temporal, name)):
                    text = json.dumps(history.to_json_dict(), separators=(",", ":"))
                    text = text.replace(f"@{socket.gethostname()}", "@machine")
                    (folder / f"{play.__name__}-{number}.json").write_text(f"{text}\n")


if __name__ == "__main__":
    record(sys.argv[1])
