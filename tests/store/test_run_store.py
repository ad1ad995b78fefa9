"""The contract of the engine's store, on both real databases, with the real writer thread."""

import asyncio
from dataclasses import astuple, replace

import pytest

from stepwell import PipelineDefinition
from stepwell.core.graph import Graph
from stepwell.core.ledger import Changes
from stepwell.core.records import AttemptRecord, RunRecord, Signal, StepRecord, Suspension
from stepwell.core.statuses import AttemptStatus, Gravity, Status
from stepwell.core.usage import Usage
from stepwell.engine.ports import Commit, OwnershipLostError

pytestmark = pytest.mark.anyio

GRAPH = Graph(PipelineDefinition.model_validate({"steps": [{"id": "a", "kind": "join"}]}))


def new_run(run_id="r"):
    return RunRecord(run_id, run_id, "t", 3, GRAPH.digest, "manual", {"k": "é\0"}, 5, status=Status.RUNNING)


def commit_of(run, *records, owner="me", is_new=False, let_go=False):
    attempts = [record.attempt for record in records if record.attempt]
    return Commit(run, owner, [Changes(run, is_new, True, list(records), attempts)], [GRAPH] if is_new else [], let_go)


async def test_every_field_reads_back_as_it_was_written(stores):
    usage = Usage(1, 2, 2**40, 4)
    run = replace(new_run(), outcome=Status.FAILED, forced=True, gravity=Gravity.BACKSTOP, error="e", reason="r")
    run = replace(run, warnings=["w"], usage=usage, wake_at=9, signals_read=0, owner="me")
    attempt = AttemptRecord(("a", 0), 2, 7, AttemptStatus.WAITING, None, "x", usage)
    facts = (
        Status.SUSPENDED,
        True,
        {"big": 2**70, "none": None},
        "route",
        "error",
        "reason",
        {"exitCode": 1},
        2,
        1,
        3,
        8,
    )
    record = StepRecord(("a", 0), *facts, Suspension(1, "why", ("e",), 2), "child", 6, 7, attempt, usage)
    nothing, null = StepRecord(("a", 1)), StepRecord(("a", 2), output=None)
    await stores.runs.commit(commit_of(run, record, nothing, null, is_new=True))
    (stored,) = await stores.runs.load("r")
    assert astuple(stored.run) == astuple(run)
    assert [astuple(each) for each in stored.records] == [astuple(each) for each in (record, nothing, null)]


async def test_only_one_of_two_claims_wins_and_the_former_owner_is_refused(stores):
    run = new_run()
    await stores.runs.commit(commit_of(run, is_new=True))
    seen = await stores.runs.find("r")
    assert await asyncio.gather(stores.runs.claim(seen, "one"), stores.runs.claim(seen, "two")) == [True, False]
    with pytest.raises(OwnershipLostError):
        await stores.runs.commit(commit_of(run, StepRecord(("a", None))))
    assert (await stores.runs.load("r"))[0].records == []


async def test_a_refused_commit_does_not_take_its_group_with_it(stores):
    runs = [new_run(name) for name in "abc"]
    await asyncio.gather(*(stores.runs.commit(commit_of(run, is_new=True)) for run in runs))
    group = [commit_of(run, StepRecord(("a", None)), owner="other" if run.id == "b" else "me") for run in runs]
    results = await asyncio.gather(*map(stores.runs.commit, group), return_exceptions=True)
    assert [type(result) for result in results] == [bool, OwnershipLostError, bool]
    assert [len((await stores.runs.load(name))[0].records) for name in "abc"] == [1, 0, 1]


async def test_an_unread_signal_keeps_an_unfinished_run_from_being_let_go(stores):
    run = new_run()
    await stores.runs.commit(commit_of(run, is_new=True))
    assert await stores.runs.send(Signal("r", "wake", 1, "go", {"n": 1}))
    assert await stores.runs.with_unread_signals("me") == ["r"]
    assert not await stores.runs.commit(commit_of(run, let_go=True))
    assert await stores.runs.signals("r", 0) == [Signal("r", "wake", 1, "go", {"n": 1}, number=1)]
    assert await stores.runs.commit(commit_of(replace(run, signals_read=1), let_go=True))
    assert (await stores.runs.find("r")).owner is None


async def test_an_ended_run_takes_no_signal(stores):
    run = replace(new_run(), status=Status.COMPLETED, finished_at=6)
    await stores.runs.commit(commit_of(run, is_new=True, let_go=True))
    assert not await stores.runs.send(Signal("r", "cancel", 7))
    assert not await stores.runs.send(Signal("unknown", "cancel", 7))


async def test_a_writer_waits_for_another_process_and_a_reader_does_not(stores):
    connector = stores.database.connector
    with connector.connect() as other, connector.transaction(other, connector.begin_write):
        writing = asyncio.create_task(stores.runs.commit(commit_of(new_run(), is_new=True)))
        assert await stores.runs.find("r") is None
        assert not writing.done()
    await writing
    assert (await stores.runs.find("r")).owner == "me"
