import asyncio
import os
from datetime import timedelta

import pytest

from stepwell import Workspace
from tests.support.sql import sql

pytestmark = pytest.mark.anyio

DAY_MS = 24 * 3600 * 1000


@pytest.fixture
async def workspace(cli):
    async with Workspace(cli.folder, environment=cli.environment) as workspace:
        yield workspace


@pytest.mark.parametrize(
    ("limits", "gone"),
    [
        ({"older_than": timedelta(days=15)}, [0, 1, 2]),
        ({"keep": 3}, [0, 1]),
        ({"keep": 4, "older_than": timedelta(days=15)}, [0]),
        ({"keep": 1, "older_than": timedelta(days=35)}, [0]),
        ({"keep": 1, "template_id": "odd"}, [1]),
    ],
)
async def test_by_age_by_count_by_both_and_by_template(cli, workspace, limits, gone):
    ids = []
    for n, days in enumerate((40, 30, 20, 10, 0)):
        ids.append(
            (await workspace.run(cli.write("odd.yaml" if n % 2 else "even.yaml", "steps: [{id: a, set: 1}]"))).id
        )
        sql(cli, "UPDATE runs SET finished_at = finished_at - ? WHERE id = ?", days * DAY_MS, ids[-1])
    expected = [ids[n] for n in gone]
    assert (await workspace.upkeep.prune(**limits, dry_run=True)).run_ids == expected
    assert len(await workspace.runs.newest()) == 5
    assert sorted((await workspace.upkeep.prune(**limits)).run_ids) == sorted(expected)
    assert {run.id for run in await workspace.runs.newest()} == set(ids) - set(expected)


async def test_a_run_goes_whole_and_an_unfinished_one_keeps_even_its_ended_children(cli, workspace, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/precious").touch()
    script = (
        f"echo logged; cd {{{{$run.dir}}}}; mkdir locked; touch locked/f; chmod 0 locked; ln -s {tmp_path}/outside out"
    )
    await workspace.templates.apply(cli.write("child.yaml", f"steps: [{{id: a, script: '{script}'}}]"))
    call = "{id: call, bodyKey: flow.callPipeline, extras: {templateId: child}}"
    ended = await workspace.run(cli.write("ended.yaml", f"steps: [{call}]"), {"an": "input"})
    waiting = await workspace.run(cli.write("waits.yaml", f"steps: [{call}, {{id: b, bodyKey: acme.absent}}]"))
    assert (await workspace.upkeep.prune(keep=0)).run_ids == [ended.id]
    kept_child = waiting.steps[0].child_run_id
    for table in ("steps", "attempts"):
        assert {row[0] for row in sql(cli, f"SELECT run_id FROM {table}")} == {waiting.id, kept_child}
    assert sql(cli, "SELECT (SELECT count(*) FROM payloads), (SELECT count(*) FROM definitions)") == [(0, 2 + 13)]
    folders = {name: [each.name for each in (cli.folder / ".stepwell" / name).glob("*")] for name in ("logs", "runs")}
    folders["logs"] += [run_id for (run_id,) in sql(cli, "SELECT DISTINCT run_id FROM log_chunks")]
    assert folders == {"logs": [kept_child], "runs": [kept_child]}
    assert (tmp_path / "outside/precious").exists()


async def test_a_run_that_is_retried_meanwhile_stays(cli, workspace):
    failed = await workspace.run(cli.write("t.yaml", "steps: [{id: a, script: exit 1}]"))
    pruning = workspace._runtime.stores.pruning
    doomed = await pruning.candidates(ended_before=None, keep=0, template_id=None)
    sql(cli, "UPDATE runs SET owner = 'a retrying process'")
    assert (list(doomed), await pruning.remove(doomed)) == ([failed.id], ([], []))


async def test_folders_that_a_cut_off_prune_left_go_next_time(cli, workspace):
    await workspace.run(cli.write("t.yaml", "steps: [{id: a, set: 1}]"))
    old, fresh = (cli.write(f".stepwell/runs/{name}/file", "").parent for name in ("old", "fresh"))
    os.utime(old, (0, 0))
    await workspace.upkeep.prune(keep=5)
    assert (old.exists(), fresh.exists()) == (False, True)


@pytest.mark.own_database
async def test_the_file_shrinks_and_the_wal_stays_bounded_beside_a_live_run(cli, workspace):
    big = workspace.templates.load(cli.write("big.yaml", 'inputs: [{key: text}]\nsteps: [{id: a, set: "{{text}}"}]'))
    for _ in range(30):
        await asyncio.gather(*(workspace.run(big, {"text": "x" * 100_000}) for _ in range(10)))
    database, wal = (cli.folder / ".stepwell" / name for name in ("stepwell.db", "stepwell.db-wal"))
    assert database.stat().st_size > 50_000_000
    assert wal.stat().st_size <= 17_000_000
    cli.write("live.yaml", "steps: [{id: a, script: 'touch began; until [ -e go ]; do sleep 0.02; done'}]")
    live = cli.start("run", "live.yaml")
    cli.wait_for_file("began")
    assert len(cli("prune", "--keep", "0", "--json").json["runIds"]) == 300
    assert database.stat().st_size + wal.stat().st_size < 800_000
    cli.write("go", "")
    cli.finish(live)
    assert sql(cli, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize(("arguments", "said"), [((), "--keep 100"), (("--older-than", "30"), "a number and a unit")])
def test_a_vague_prune_is_refused(cli, arguments, said):
    assert said in cli("prune", *arguments, expect=2).stderr


def test_a_misspelt_template_is_refused(cli):
    cli.run("steps: [{id: a, set: 1}]")
    assert 'no stored template "tt"' in cli("prune", "--keep", "0", "--template", "tt", expect=2).stderr
    cli("prune", "--keep", "0", "--template", "t")
    assert cli("runs", "--json").json == []
