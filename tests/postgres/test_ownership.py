import asyncio
from contextlib import AsyncExitStack

import psutil
import pytest

from stepwell import Workspace
from stepwell.core.errors import ConflictError, StoreError
from stepwell.store import postgres_presence
from tests.postgres.conftest import ONCE, URL, held, starts
from tests.support.cli import wait_until


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def until(condition):
    return await asyncio.to_thread(wait_until, condition)


@pytest.fixture
async def hosts(shared, elsewhere, relay):
    """The first reaches the database through the relay."""
    async with AsyncExitStack() as stack:
        yield [
            await stack.enter_async_context(Workspace(cli.folder, environment=cli.environment | more))
            for cli, more in ((shared, {URL: relay.url}), (elsewhere, {}))
        ]
        shared.write("go", "")


def test_a_killed_owner_is_taken_over_and_its_scripts_are_ended(shared, elsewhere):
    shared.write("t.yaml", f"steps: [{held('a')}]")
    running = shared.start("run", "t.yaml")
    (script,) = wait_until(lambda: starts(shared, "a"))
    assert "driv" in elsewhere("resume", "last", expect=2).stderr
    running.kill()
    running.wait()
    resuming = shared.start("resume", "last", "--json")
    wait_until(lambda: len(starts(shared, "a")) == 2)
    assert not is_running(script)
    shared.write("go", "")
    assert shared.finish(resuming).json["status"] == "completed"


@pytest.mark.anyio
async def test_an_owner_that_is_cut_off_stops_what_would_run_again(hosts, shared, relay, monkeypatch):
    monkeypatch.setattr(postgres_presence, "STOP_SECONDS", 0.2)
    handle = await hosts[0].runs.start(shared.write("t.yaml", f"steps: [{held('again')}, {held('once', ONCE)}]"))
    again, once = await until(
        lambda: (
            starts(shared, "once") and starts(shared, "again") and (starts(shared, "again") + starts(shared, "once"))
        )
    )
    relay.cut()
    await until(lambda: not is_running(again))
    assert is_running(once)
    relay.is_cut = False
    await until(lambda: len(starts(shared, "again")) > 1)
    shared.write("go", "")
    assert (await handle.wait()).status == "completed"
    assert starts(shared, "once") == [once]


@pytest.mark.anyio
async def test_an_owner_that_was_taken_over_stops_everything(hosts, shared, elsewhere, relay, monkeypatch):
    monkeypatch.setattr(postgres_presence, "GRACE_SECONDS", 0)
    handle = await hosts[0].runs.start(shared.write("t.yaml", f"steps: [{held('once', ONCE)}]"))
    (once,) = await until(lambda: starts(shared, "once"))
    with pytest.raises(ConflictError):
        await hosts[1].runs.resume(handle.id)
    relay.cut()
    owner = hosts[0]._runtime.ownership.owner
    await until(lambda: not hosts[1]._runtime.ownership.is_alive(owner))
    taken = await (await hosts[1].runs.resume(handle.id)).wait()
    assert (taken.status, starts(elsewhere, "once")) == ("failed", [])
    relay.is_cut = False
    with pytest.raises(StoreError, match="taken over by another process"):
        await handle.wait()
    assert not is_running(once)


@pytest.mark.anyio
async def test_an_owner_has_time_to_come_back_from_a_restart(hosts, shared, relay, postgres):
    handle = await hosts[0].runs.start(shared.write("t.yaml", f"steps: [{held('once', ONCE)}]"))
    await until(lambda: starts(shared, "once"))
    relay.cut()
    postgres.stop()
    postgres.start()
    with pytest.raises(ConflictError):
        await hosts[1].runs.resume(handle.id)
    relay.is_cut = False
    shared.write("go", "")
    assert (await handle.wait()).status == "completed"


@pytest.mark.anyio
async def test_a_run_whose_owner_holds_its_lock_cannot_be_claimed(hosts, shared):
    """As when the owner came back just after it was found dead."""
    handle = await hosts[0].runs.start(shared.write("t.yaml", f"steps: [{held('a')}]"))
    runs = hosts[1]._runtime.stores.runs
    assert not await runs.claim(await runs.find(handle.id), "another")


@pytest.mark.anyio
async def test_a_workflow_is_no_process(hosts, relay):
    runtime = hosts[0]._runtime
    ownership, file = runtime.ownership, runtime.files.owners / "temporal:r"
    file.parent.mkdir(parents=True)
    file.touch()
    relay.cut()
    assert (ownership.is_alive("temporal:r"), ownership.is_alive("1-a@elsewhere")) == (False, True)
    await ownership.clean_up_after("temporal:r")
    assert file.exists()
