import json
import os

import pytest

from stepwell.app.adoption import Adoption
from stepwell.app.sweeping import sweep_this_host
from stepwell.core.errors import ConflictError
from tests.spaces.project import template
from tests.support.cli import wait_until

pytestmark = pytest.mark.anyio

WRITE = {"id": "write", "script": "echo kept > {{$run.dir}}/file"}
READ = {"id": "read", "after": "pause", "script": "cat {{$run.dir}}/file"}
CHECK = {"id": "pause", "after": "write", "script": "test -e go"}


async def retried(host, run):
    return await (await host.workspace.runs.retry(run.id)).wait()


@pytest.mark.parametrize("read", [READ, READ | {"when": "exists(_run.dir)", "script": "echo kept"}])
async def test_a_step_that_needs_the_folder_fails_on_another_host_and_names_the_right_one(one, two, read):
    run = await one.run(WRITE, CHECK, read)
    two.cli.write("go", "")
    steps = {step.id: step for step in (await retried(two, run)).steps}
    assert steps["pause"].status == "completed"
    assert f'on the host "{one.name}", and this is "{two.name}"' in steps["read"].error
    assert not (two.data / "runs").exists()
    assert (await retried(one, run)).state["read"] == "kept"


async def test_the_home_is_settled_while_the_step_that_made_the_folder_still_runs(one, sql):
    one.cli.write("t.json", json.dumps({"steps": [{"id": "a", "script": "cd {{$run.dir}}; sleep 600"}]}))
    one.cli.start("run", "t.json")
    assert one.runtime.stores
    assert wait_until(lambda: sql("SELECT host FROM homes")) == [one.name]


async def test_a_server_leaves_a_run_to_its_home_and_takes_up_one_that_has_none(one, two, caplog):
    gate = {"id": "pause", "after": "write", "wait": {"event": "PrMerged"}}
    homed, free = await one.run(WRITE, gate, READ), await one.run({"id": "write", "script": "true"}, gate)
    assert (homed.status, free.status) == ("suspended", "suspended")
    await one.workspace.events.emit("PrMerged", {"repo_full_name": "acme/api", "pr_number": 7})
    assert await Adoption(two.runtime).wake_due_runs()
    await two.close()
    assert f'run {homed.id} is left to the host "{one.name}"' in caplog.text
    assert (await one.workspace.runs.get(homed.id)).status == "suspended"
    assert (await one.workspace.runs.get(free.id)).status == "completed"
    assert await Adoption(one.runtime).wake_due_runs()
    await one.close()
    assert (await (await one.workspace.runs.resume(homed.id)).wait()).state["read"] == "kept"


async def test_a_fork_copies_the_folder_only_where_it_is(one, two):
    run = await one.run(WRITE, CHECK, READ)
    with pytest.raises(ConflictError, match=f'on the host "{one.name}".*Fork it there'):
        await two.workspace.runs.fork(run.id, from_step="pause")
    anew = await (await two.workspace.runs.fork(run.id, from_step="write")).wait()
    assert f'on the host "{one.name}"' in anew.warnings[0]
    assert await two.runtime.stores.homes.host_of_run(anew.id) == two.name

    fork = await (await one.workspace.runs.fork(run.id, from_step="pause")).wait()
    assert await two.runtime.stores.homes.host_of_run(fork.id) == one.name
    one.cli.write("go", "")
    assert (await retried(one, fork)).state["read"] == "kept"


async def test_each_host_sweeps_its_folders_of_pruned_runs_and_nothing_else(one, two, sql):
    await one.workspace.templates.apply(template(WRITE))
    called = await one.run({"id": "call", "bodyKey": "flow.callPipeline", "extras": {"templateId": "t"}})
    assert called.status == "completed", called.error
    homeless, kept = await one.run({"id": "a", "script": "true"}), await one.run(WRITE)
    for name in (f"logs/{homeless.id}", "runs/000000000000", "outbox/of-a-dead-process"):
        (one.data / name).mkdir(parents=True)
        os.utime(one.data / name, (0, 0))
    await sweep_this_host(one.runtime)
    assert not (one.data / "outbox/of-a-dead-process").exists()
    assert len([*(one.data / "runs").iterdir()]) == 3
    late = await one.run(WRITE)
    last = await one.run({"id": "a", "script": "true"})
    await one.runtime.stores.pruning.remove({late.id: None, last.id: None})

    await two.workspace.upkeep.prune(keep=1)
    await sweep_this_host(one.runtime)
    assert {path.name for path in one.data.glob("runs/*")} == {kept.id, "000000000000"}
    assert not [*one.data.glob("logs/*")]
    assert sql("SELECT name FROM homes UNION SELECT name FROM holdings") == [f"run:{kept.id}"]
