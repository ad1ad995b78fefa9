import asyncio
import json
import random

import pytest

from stepwell.adapters import log_outbox, step_logs
from stepwell.adapters.log_outbox import LogOutbox
from stepwell.core import limits
from stepwell.core.errors import StoreError
from stepwell.store import log_writing, logs
from tests.spaces.project import template
from tests.support.server import Server

pytestmark = pytest.mark.anyio

KEY = ("a", None)
WAIT_FOR_GO = "until [ -e go ]; do sleep 0.02; done"


async def quiet_run(host):
    return (await host.run({"id": "a", "script": "true"})).id


async def test_another_host_follows_a_log_as_it_is_written_and_reads_it_over_http(one, two):
    script = f'echo "first $MY_TOKEN" >&2; {WAIT_FOR_GO}; seq 40000 >&2'
    one.cli.write("t.json", json.dumps({"steps": [{"id": "a", "script": script}]}))
    running = one.cli.start("run", "t.json", "--json", env={"MY_TOKEN": "a-secret-of-this-test"})
    while two.cli("logs", "last", "a", expect=None).stdout != "first ***\n":
        assert running.poll() is None, running.communicate()
    follower, server = two.cli.start("logs", "last", "a", "--follow"), Server(two.cli)
    whole = "first ***\n" + "".join(f"{number}\n" for number in range(1, 40_001))
    assert follower.stdout.readline() == "first ***\n"
    with server.client.stream("GET", "/api/v1/runs/last/logs/stream") as stream:
        one.cli.write("go", "")
        events = [json.loads(line.removeprefix("data:")) for line in stream.iter_lines() if line.startswith("data:")]
    assert "".join(item["text"] for event in events[:-1] for item in event["items"]) == whole
    assert "first ***\n" + follower.stdout.read() == whole
    one.cli.finish(running)

    def get(route, **asked):
        return server.client.get(f"/api/v1/runs/last/step{route}", params={"path": "a", **asked})

    assert get("").json()["logSize"] == len(whole)
    assert get("/log", limit=16).json()["text"] == "39999\n40000\n"
    across_chunks = get("/log", offset=60_000, limit=10_000).json()
    assert across_chunks["text"] == whole[60_000 : across_chunks["end"]]
    assert across_chunks["end"] > 69_990
    assert get("/log/match", text="33333").json() == {"total": 1, "offset": whole.index("33333")}
    assert get("/log/download").text == whole
    server.close()
    assert not (one.data / "logs").exists()
    assert not [*(one.data / "outbox").iterdir()]


async def test_attempts_on_two_hosts_are_one_log_which_a_fork_takes_over_and_a_prune_removes(one, two, sql):
    items = {"id": "each", "after": "a", "forEach": "{{a}}", "script": "echo item {{index}} >&2"}
    first = await one.run({"id": "a", "script": "printf 'in %s' $PWD >&2; test -e go; seq 3"}, items)
    two.cli.write("go", "")
    await (await two.workspace.runs.retry(first.id)).wait()
    expected = f"in {one.folder}\n--- attempt 2 ---\nin {two.folder}1\n2\n3\n"
    assert await one.log(first.id, "a") == expected
    assert await one.log(first.id, "each") == "item 0\nitem 1\nitem 2\n"

    fork = await (await one.workspace.runs.fork(first.id, from_step="each")).wait()
    assert (await two.workspace.upkeep.prune(keep=1)).run_ids == [first.id]
    assert await two.log(fork.id) == expected + "item 0\nitem 1\nitem 2\n"
    assert sql("SELECT run_id FROM logs UNION SELECT run_id FROM log_chunks") == [fork.id]


async def test_a_step_is_stored_as_ended_only_with_its_whole_log(one, two):
    started = await one.workspace.runs.start(template({"id": "a", "script": "seq 400000 >&2"}))
    await started.wait()
    assert await two.log(started.id) == "".join(f"{number}\n" for number in range(1, 400_001))


async def test_any_writes_read_back_as_their_two_ends_and_no_more_is_kept(one, sql, monkeypatch):
    monkeypatch.setattr(limits, "LOG_END_BYTES", 40)
    monkeypatch.setattr(step_logs, "_PIECE_BYTES", 8)
    monkeypatch.setattr(log_outbox, "_BATCH_BYTES", 17)
    for module in (log_writing, logs):
        monkeypatch.setattr(module, "CHUNK_BYTES", 5)
    chance = random.Random(1)
    run = await one.run({"id": "a", "forEach": "{{n}}", "set": 1}, n=[*range(25)])
    for item in range(25):
        whole = ""
        for _ in range(chance.randint(1, 3)):
            log = one.runtime.files.open_log(run.id, ("a", item), 1)
            for _ in range(chance.randint(0, 4)):
                log.write(text := "".join(chance.choices("abc\0\1", k=chance.choice([1, 7, 30, 130]))))
                whole += text
                if chance.random() < 0.4:
                    await one.runtime.flush_logs()
            log.close()
            await one.runtime.flush_logs()
        cut = f"{whole[:40]}\n[… {len(whole) - 80} bytes left out …]\n{whole[-40:]}"
        assert await one.log(run.id, f"a[{item}]") == (whole if len(whole) <= 80 else cut)
    assert max(sql("SELECT sum(length(data)) FROM log_chunks GROUP BY item")) <= 80 + 2 * 5


async def test_an_outage_is_waited_out(one, two, postgres):
    run_id = await quiet_run(one)
    log = one.runtime.files.open_log(run_id, KEY, 1)
    log.write("before\n")
    await one.runtime.flush_logs()
    await asyncio.to_thread(postgres.kill)
    try:
        log.write("during\n")
        flushing = asyncio.create_task(one.runtime.flush_logs())
        assert not (await asyncio.wait([flushing], timeout=0.3))[0]
    finally:
        await asyncio.to_thread(postgres.start)
    await flushing
    assert await two.log(run_id) == "before\nduring\n"


async def test_a_batch_whose_answer_was_lost_is_stored_once_and_a_late_host_keeps_its_own_heading(one, two):
    run_id, is_cut_off = await quiet_run(one), asyncio.Event()
    is_back = asyncio.Event()

    async def append(batch, additions):
        await one.runtime.stores.logs.append(batch, additions)
        if not is_cut_off.is_set():
            is_cut_off.set()
            await is_back.wait()
            raise StoreError("the connection was lost")

    outbox = LogOutbox(one.runtime.files.outbox, append)
    early, later = outbox.open(run_id, KEY, 1), two.runtime.stores and two.runtime.files.open_log(run_id, KEY, 2)
    early.write("one")
    await is_cut_off.wait()
    early.write("late\n")
    later.write("two\n")
    await two.runtime.flush_logs()
    is_back.set()
    await outbox.close()
    later.write("more\n")
    await two.close()
    continued = "--- attempt 1, continued ---\nlate\n--- attempt 2, continued ---\nmore\n"
    assert await one.log(run_id) == "one\n--- attempt 2 ---\ntwo\n" + continued


async def test_the_log_of_a_pruned_run_holds_up_no_other(one, two):
    gone, kept = await quiet_run(one), await quiet_run(one)
    await two.workspace.upkeep.prune(keep=1)
    for run_id in (gone, kept):
        one.runtime.files.open_log(run_id, KEY, 1).write("word\n")
    await one.runtime.flush_logs()
    assert await two.log(kept) == "word\n"
