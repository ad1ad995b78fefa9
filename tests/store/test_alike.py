"""Where the two databases would differ, were they left to themselves."""

import random
from string import ascii_letters

import pytest
from sqlalchemy import func, select

from stepwell.core.records import Signal, StepRecord
from stepwell.core.statuses import Status
from stepwell.domain.meetings import MeetingDraft
from stepwell.domain.ticket_changes import Occasion
from stepwell.domain.tickets import TicketDraft
from stepwell.domain.waits import EventWait
from stepwell.store.schema.runs import notes
from tests.store.test_run_store import commit_of, new_run

pytestmark = pytest.mark.anyio

# It cannot be compressed to fit an index.
LONG = "".join(random.Random(0).choices(ascii_letters, k=10_000))


async def with_notes(stores, *names):
    await stores.runs.commit(commit_of(new_run(), is_new=True))
    for name in names:
        await stores.notebook.write("r", "a", name, 1)


async def test_text_reads_back_whole_and_in_the_order_of_its_bytes(stores):
    names = ["b", "B", "a-b", "a_b", "ab", "é", "a\0", "a\1", "a\1\1", "a\2", "%s", "\\x00", "😀"]
    await with_notes(stores, *names)
    assert list(await stores.notebook.read("r", "a")) == sorted(names, key=str.encode)


@pytest.mark.parametrize(
    ("condition", "found"),
    [
        (notes.c.name.startswith("ab"), ["ABC", "abd"]),
        (notes.c.name.contains("a\\b"), ["a\\b"]),
        (notes.c.name.contains("a_", autoescape=True), ["a_c"]),
        (notes.c.name.icontains("é", autoescape=True), ["é"]),
        (func.substr(notes.c.name, func.length(notes.c.name) - 1, 1) == "B", ["ABC"]),
    ],
)
async def test_a_pattern_finds_the_same(stores, condition, found):
    await with_notes(stores, "ABC", "abd", "a\\b", "a_c", "é", "É")
    query = select(notes.c.name).where(condition).order_by(notes.c.name)
    assert await stores.database.read(lambda connection: connection.scalars(query).all()) == found


async def test_keys_of_any_length_are_kept_apart_and_found_again(stores):
    await stores.runs.commit(commit_of(new_run(), StepRecord(("a", None), Status.RUNNING), is_new=True))
    keys = [LONG + "a", LONG + "b", LONG + "a"]
    assert [await stores.runs.send(Signal("r", "wake", 1, key)) for key in keys] == [True, True, False]

    draft = MeetingDraft(*["x"] * len(MeetingDraft._fields))
    claims = [await stores.meetings.claim(None, key, draft, run_id="r", again=False, now=1) for key in keys]
    assert [claim.meeting.id for claim in claims] == ["M-1", "M-2", "M-1"]

    for key in keys:
        await stores.tickets.create(TicketDraft("t", assignee=key), None, None, Occasion(1, None, ""))
    found = await stores.tickets.newest(limit=9, before=None, statuses=(), assignee=keys[0], parent=None)
    assert [ticket.id for ticket in found] == ["T-3", "T-1"]

    await stores.events.listen(EventWait("r", ("a", None), "RepoAdded", {LONG: 1, "k": 2}, None, None), 1)
    for value, signals in ((0, 2), (1, 3)):
        await stores.events.publish("RepoAdded", {LONG: value, "k": 2}, None, 9)
        assert len(await stores.runs.signals("r", 0)) == signals


async def test_items_are_read_in_order_whichever_changed_last(stores):
    run, items = new_run(), [StepRecord(("a", index)) for index in range(3)]
    await stores.runs.commit(commit_of(run, *reversed(items), is_new=True))
    assert [item.key[1] for item in await stores.steps.look(lambda seen: seen.items("r", "a"))] == [0, 1, 2]
