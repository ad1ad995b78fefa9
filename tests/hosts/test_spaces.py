import asyncio
import shutil

import pytest

from stepwell.app.hosts import locked_for_all_hosts
from stepwell.app.sweeping import sweep_this_host
from stepwell.core.errors import ConflictError
from tests.spaces.project import inside, opening, posting

pytestmark = pytest.mark.anyio


async def cleaned(host, **extras):
    step = {"id": "clean", "bodyKey": "repos.cleanup", "extras": {"readOnlyIdle": "1ms", "chatIdle": "1ms", **extras}}
    return (await host.state(step))["clean"]


async def test_a_space_is_talked_in_from_any_host_and_worked_in_only_on_its_own(one, two):
    space, elsewhere = await one.open(["."], branch="fix"), f'on the host "{one.name}", and this is "{two.name}"'
    assert space.host == await one.runtime.stores.homes.host_of_run(space.run_id) == one.name
    for keys in ({"script": "pwd"}, {"bodyKey": "repos.diff"}):
        assert elsewhere in await two.error(inside("work", [], **keys), space=space.id)
    assert await two.state(posting("Hello", after=[]), space=space.id)
    assert elsewhere in two.cli("spaces", "path", space.id, expect=None).stderr
    shown = two.cli("spaces", "show", space.id, "--json").json
    assert (shown["host"], shown["folder"]) == (one.name, f".stepwell/spaces/{space.id}/workspace")
    assert (await one.state(inside("work", [], script="pwd"), space=space.id))["work"] == str(space.folder)

    borrowed = await one.open()
    assert (await two.state(inside("work", [], script="pwd"), space=borrowed.id))["work"] == str(two.folder)


async def test_a_space_is_forked_only_on_its_own_host(one, two):
    run = await one.run(opening(["."]), inside("work", script="pwd"))
    with pytest.raises(ConflictError, match=f'on the host "{one.name}"'):
        await two.workspace.runs.fork(run.id, from_step="work")
    fork = await (await one.workspace.runs.fork(run.id, from_step="work")).wait()
    assert (await two.workspace.spaces.get(fork.state["space"])).host == one.name
    assert await two.runtime.stores.homes.host_of_run(fork.id) == one.name


async def test_deleting_from_another_host_takes_force_and_its_own_host_removes_the_worktree(one, two, sql):
    space = await one.open(["."], branch="fix")
    with pytest.raises(ConflictError, match=f'on the host "{one.name}".*--force'):
        await two.workspace.spaces.delete(space.id)
    await two.workspace.spaces.delete(space.id, force=True)
    assert await one.workspace.spaces.newest() == []
    await sweep_this_host(two.runtime)
    assert one.git.worktrees == [str(space.folder)]
    await sweep_this_host(one.runtime)
    assert (one.git.worktrees, one.git.refs, [*one.data.glob("spaces/*")]) == ([], ["main"], [])
    assert sql("SELECT name FROM holdings UNION SELECT name FROM homes") == [f"run:{space.run_id}"]


async def test_a_cleanup_leaves_worktrees_to_their_host_which_keeps_those_with_work(one, two, sql):
    idle, edited = await one.open(["."]), await one.open(["."])
    (edited.folder / "file.txt").write_text("unsaved")
    await cleaned(two, dryRun=True)
    assert sql("SELECT name FROM holdings") == []
    report = await cleaned(two)
    assert report["freed"] == []
    assert [f'on the host "{one.name}"' in each["reason"] for each in report["kept"]] == [True, True]
    assert (await one.workspace.spaces.get(idle.id)).status == "open"
    await sweep_this_host(one.runtime)
    assert [(await two.workspace.spaces.get(each.id)).status for each in (idle, edited)] == ["freed", "open"]
    assert one.git.worktrees == [str(edited.folder)]
    assert sql("SELECT name FROM holdings") == []


async def test_each_host_clones_a_repository_when_it_needs_it_and_sweeps_it_once_removed(one, two):
    origin = one.repository("shop")
    url = f"file://{origin.path}"
    first, second = await asyncio.gather(one.workspace.repos.add(url), two.workspace.repos.add(url))
    assert first.id == second.id
    shutil.rmtree(second.path)
    state = await two.state(opening(["shop"]), inside("read", script="cat file.txt"))
    assert state["read"] == "first of shop"
    await two.workspace.spaces.delete(state["space"])
    await one.workspace.repos.remove("shop")
    assert second.path.exists()
    await sweep_this_host(two.runtime)
    assert not second.path.exists()


async def test_a_registered_folder_that_a_host_lacks_is_named_and_its_index_is_no_leftover(one, two):
    local = one.repository("workspace/local")
    await one.workspace.repos.add(local.path)
    assert f'is not at {two.folder / "local"} on the host "{two.name}"' in await two.error(opening(["local"]))

    (plain := one.folder / "plain").mkdir()
    await one.state({"id": "index", "bodyKey": "code.index", "extras": {"repo": "./plain"}})
    plain.rmdir()
    assert (await cleaned(two))["freed"] == []
    assert [each["kind"] for each in (await cleaned(one))["freed"]] == ["codeGraph"]


async def test_a_lock_holds_across_hosts_and_a_waiter_can_be_cancelled(one, two):
    async def enter(name):
        async with locked_for_all_hosts(two.runtime, name):
            return True

    async with locked_for_all_hosts(one.runtime, "review:1"):
        given_up, waiting = asyncio.create_task(enter("review:1")), asyncio.create_task(enter("review:1"))
        assert await enter("review:2")
        assert not (await asyncio.wait([given_up, waiting], timeout=0.25))[0]
        given_up.cancel()
    assert await waiting
    await asyncio.wait([given_up])
