"""Which worker takes a step."""

import subprocess
from pathlib import Path

from tests.support.cli import wait_until
from tests.support.cluster import Cluster

WHERE = 'basename "$PWD"'


def test_a_step_waits_for_a_worker_of_its_queue_and_a_cancel_needs_none(fleet):
    cli = fleet.cli
    cli.write(
        "gpu.yaml",
        f"""
        steps:
          - {{id: plain, script: '{WHERE}'}}
          - {{id: heavy, after: plain, queue: gpu, steps: [{{id: inner, script: '{WHERE}', timeoutMs: 2000}}]}}
          - {{id: own, after: plain, queue: gpu, script: '{WHERE}', extras: {{idempotent: false}}}}
        """,
    )
    first, second = cli.start("run", "gpu.yaml"), cli.start("run", "gpu.yaml", "--json")
    run_id = first.stderr.readline().split()[1]
    assert any('step "own" has not begun: it waits for a worker of the queue "gpu"' in line for line in first.stderr)
    assert cli("cancel", run_id, "--json").steps["own"]["status"] == "cancelled"
    cli.finish(first, expect=1)

    (worker,) = fleet.work("c", queues=["gpu"])
    state = cli.finish(second).json["state"]
    assert (state["heavy"], state["own"], state["plain"] in "ab") == ({"inner": "c"}, "c", True)
    worker.stop()


def test_scripts_keep_to_one_workspace_folder_and_items_spread(fleet):
    steps = "".join(f"  - {{id: s{n}, after: xs, script: 'echo {n} >> {{{{$run.id}}}}'}}\n" for n in range(6))
    failed = fleet.cli.run(
        f"steps:\n  - {{id: xs, set: {list(range(12))}}}\n{steps}"
        f"  - {{id: each, after: xs, forEach: xs, script: 'sleep 0.1; {WHERE}'}}\n"
        "  - {id: count, after: [each, s0, s1, s2, s3, s4, s5], script: 'wc -l < {{$run.id}}'}\n"
        f"  - {{id: bad, after: count, script: '{WHERE} >&2; exit 1'}}\n",
        expect=1,
    )
    assert (failed.json["state"]["count"], set(failed.json["state"]["each"])) == ("6", {"a", "b"})
    host = fleet.host(fleet.cli("logs", "last", "bad").stdout.strip()).read(".stepwell/host").strip()
    assert failed.steps["bad"]["reason"] == f"on the host {host}"


def test_steps_stay_with_their_run_folder_unless_they_name_a_queue(fleet):
    for _ in range(2):
        state = fleet.cli.run(
            f"""
            steps:
              - {{id: list, set: {list(range(8))}}}
              - {{id: write, after: list, forEach: list, script: 'touch {{{{$run.dir}}}}/{{{{item}}}}; {WHERE}'}}
              - {{id: path, after: write, set: "{{{{$run.dir}}}}"}}
              - {{id: read, after: path, forEach: list, script: 'ls {{{{path}}}} | wc -l'}}
              - {{id: free, after: path, forEach: list, queue: default, script: 'echo {{{{item}}}}'}}
              - {{id: seen, after: free, cwd: "{{{{path}}}}", when: "exists('7')", set: yes}}
            """
        ).json["state"]
        assert (len(set(state["write"])), state["read"], state["seen"]) == (1, ["8"] * 8, "yes")


def test_spaces_spread_with_a_queue_and_a_fork_is_made_where_its_files_are(fleet, tmp_path):
    origin = tmp_path / "origin"
    commit = "git init -q . && git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first"
    origin.mkdir()
    subprocess.run(commit, shell=True, check=True, cwd=origin, env=fleet.cli.environment)
    fleet.cli("repos", "add", origin.as_uri(), "--name", "origin")
    opening = "{id: space, bodyKey: messaging.createSpace, repoIds: origin, extras: {mode: chat}}"
    write = """{id: write, after: space, script: 'echo {{item?}} | tee file; pwd', extras: {spaceId: "{{space}}"}}"""
    read = """{id: read, after: write, script: 'cat file; pwd', extras: {spaceId: "{{space}}"}}"""
    each = f"{{id: each, after: xs, forEach: xs, queue: default, steps: [{opening}, {write}, {read}]}}"
    items = fleet.cli.run(f"steps: [{{id: xs, script: seq 10}}, {each}]").json["state"]["each"]
    assert all(item["read"] == item["write"] for item in items)
    assert {Path(item["read"].split()[1]).relative_to(fleet.folder).parts[0] for item in items} == {"a", "b"}

    first = fleet.cli.run(f"steps: [{opening}, {write.replace('{{item?}}', 'kept')}, {read}]").json
    fleet.cli.write("t.yaml", fleet.cli.read("t.yaml").replace("cat file", "cat file file"))
    fork = fleet.cli("fork", first["id"], "--template", "t.yaml", "--json").json
    *lines, folder = fork["state"]["read"].split()
    assert (lines, fork["forkedFrom"]) == (["kept", "kept"], first["id"])
    assert folder == first["state"]["read"].split()[1].replace(first["state"]["space"], fork["state"]["space"])
    assert fork["state"]["space"] != first["state"]["space"]


def test_a_busy_host_is_waited_for_and_one_that_is_gone_fails_only_what_needs_its_files(tmp_path, postgres, temporal):
    settings = "maxConcurrentSteps: 1"
    with Cluster(tmp_path, temporal, postgres.new_database(), settings, hostTimeout="1s") as cluster:
        (home,) = cluster.work("a")
        cli = cluster.host("desk")
        waiting = cli.run(
            f"""
            steps:
              - {{id: write, script: 'echo kept > {{{{$run.dir}}}}/file'}}
              - {{id: slow, after: write, script: sleep 3}}
              - {{id: behind, after: write, script: 'cat {{{{$run.dir}}}}/file'}}
              - {{id: ok, after: [slow, behind], bodyKey: human.gate, prompt: On?}}
              - {{id: read, after: ok, script: 'cat {{{{$run.dir}}}}/file', continueOnFail: true}}
              - {{id: look, after: read, cwd: "{{{{$run.dir}}}}", when: "exists('file')", set: 1}}
            finally: [{{id: tell, script: '{WHERE} >> "$MARKS/told"'}}]
            """,
            expect=3,
        )
        assert waiting.json["state"]["behind"] == "kept"
        home.stop()
        cluster.work("b")
        cli("approve", "last", "ok", expect=1)
        failed = cli("show", "last", "--json")
        for step_id in ("read", "look"):
            assert f"its run's files are on the host {home.host}, where no worker" in failed.steps[step_id]["error"]
        assert cluster.marks("told") == ["b"]
        assert "no worker there has made the fork" in cli("fork", "last", "--from", "read", expect=2).stderr

        cluster.work("a")
        assert cli("retry", "last", "--json").json["state"]["look"] == 1
        wait_until(lambda: cluster.marks("told") == ["b", "a"])
