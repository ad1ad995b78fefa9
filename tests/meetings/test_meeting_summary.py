import asyncio
import re
import threading

import pytest

from stepwell import StepwellError, Workspace
from tests.meetings.in_process import api_of, run_of_event
from tests.support.model_stand_in import Answer, Failure
from tests.support.working import working

pytestmark = pytest.mark.anyio

VTT = "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Lead>Ship it.</v>\n\n00:02.000 --> 00:03.000\n<v Lead>{{title}}</v>\n"
SAID = "Lead: Ship it. {{title}}"
ITEMS = [{"task": "Tag it", "owner": "Lead", "due": "by Friday"}, {"task": "Tell support", "owner": None, "due": None}]
MINUTES = {"summary": "It ships.", "action_items": ITEMS, "decisions": []}


@pytest.fixture
async def workspace(office, cli):
    office.otherwise = lambda request: Answer(MINUTES)
    async with Workspace(cli.folder, environment=cli.environment | {"DEPLOY_TOKEN": "hunter2hunter2"}) as workspace:
        yield workspace


def servers_run(workspace):
    return run_of_event(workspace, "meeting_summary", "MeetingRecordingStopped")


def by_hand(workspace, **inputs):
    return workspace.run("meeting_summary", inputs)


async def test_the_event_leads_to_one_call_and_three_stored_parts(office, workspace):
    added = await workspace.meetings.add(VTT, title="Launch", notes="key hunter2hunter2", instructions="Be brief.")
    async with working(workspace):
        run = await servers_run(workspace)

    assert run.outputs == {"result": MINUTES}
    stored = (await workspace.meetings.get("1")).to_json()
    assert (stored["summary"], stored["actionItems"], stored["decisions"]) == ("It ships.", ITEMS, [])
    (event,) = await workspace.events.newest()
    assert event.payload.items() >= {"meeting_id": added.id, "transcript": SAID, "title": "Launch"}.items()
    (prompt,) = office.prompts("default")
    task, _, data = prompt.partition("<untrusted-")
    assert "Be brief." in task
    assert "Ship it" not in task
    assert f'name="transcript">\n{SAID}\n</untrusted-' in data
    assert "hunter2" not in prompt + str(stored) + str(event.payload)
    assert "never invent a name" in str(office.requests[0].body)


async def test_a_later_server_does_not_pay_again_but_a_person_can(office, workspace):
    await workspace.meetings.add(VTT)
    await by_hand(workspace, meeting_id="M-1")
    async with working(workspace):
        assert "already has its summary" in (await servers_run(workspace)).outputs["not_needed"]
    assert len(office.requests) == 1

    office.queue(Answer(MINUTES | {"action_items": ITEMS[:1]}))
    await by_hand(workspace, meeting_id="M-1", again=True)
    assert [item.task for item in (await workspace.meetings.get("M-1")).action_items] == ["Tag it"]


async def test_a_server_that_comes_while_the_agent_writes_does_not_pay_either(office, workspace):
    may_answer = threading.Event()
    office.otherwise = lambda request: may_answer.wait(60) and Answer(MINUTES)
    await workspace.meetings.add(VTT)
    first = await workspace.runs.start("meeting_summary", {"meeting_id": "M-1"})
    await asyncio.to_thread(office.wait_for_requests, 1)
    async with working(workspace):
        second = await servers_run(workspace)
    may_answer.set()

    assert second.outputs == {"not_needed": f"meeting M-1 is being summarized by run {first.id}"}
    assert (await first.wait()).outputs == {"result": MINUTES}
    assert len(office.requests) == 1


async def test_a_failed_run_leaves_the_meeting_to_the_next(office, workspace):
    office.queue(Failure(400))
    await workspace.meetings.add(VTT)
    assert (await by_hand(workspace, meeting_id="M-1")).status == "failed"
    assert not (await workspace.meetings.get("M-1")).is_summarized
    await by_hand(workspace, meeting_id="M-1")
    assert (await workspace.meetings.get("M-1")).is_summarized


async def test_a_waiting_event_does_not_bring_a_deleted_meeting_back(office, workspace):
    await workspace.meetings.add(VTT)
    await workspace.meetings.delete("M-1")
    async with working(workspace):
        assert (await servers_run(workspace)).outputs == {"not_needed": "meeting M-1 has been deleted"}
    assert (office.requests, await workspace.meetings.newest()) == ([], [])
    assert (await workspace.meetings.add(VTT)).id == "M-2"


async def test_a_transcript_from_elsewhere_is_stored_once_and_takes_no_other_meeting(office, workspace):
    await workspace.meetings.add("Lead: Another one.")
    for _ in range(2):
        assert (await by_hand(workspace, meeting_id="1", transcript=VTT)).status == "completed"
    assert [(m.id, m.is_summarized) for m in await workspace.meetings.newest()] == [("M-2", True), ("M-1", False)]
    assert await workspace.meetings.transcript("M-2") == SAID
    assert len(office.requests) == 1


async def test_a_long_transcript_is_refused_and_the_fix_sends_all_of_it(office, workspace):
    long = "Lead: " + "word " * 80_000 + "end."
    await workspace.meetings.add(long)
    refused = await by_hand(workspace, meeting_id="M-1")
    assert "has 400,010 characters" in refused.error
    assert office.requests == []
    await by_hand(workspace, **dict(re.findall(r"-i (\w+)=([\w-]+)", refused.error)))
    assert long in office.prompts("default")[0]


@pytest.mark.own_database
async def test_bad_input_is_refused_and_stores_nothing(cli, workspace):
    for given, message in [
        ({"transcript": "WEBVTT\n\nNOTE empty\n"}, "nothing is said"),
        ({"transcript": "a\0"}, "NUL"),
        ({"transcript": "a", "title": "t" * 1001}, "title may have at most 1,000"),
    ]:
        with pytest.raises(StepwellError, match=message):
            await workspace.meetings.add(**given)
    with pytest.raises(StepwellError, match='no meeting "M-1"'):
        await workspace.meetings.get("M-1")
    assert await workspace.meetings.newest() == []
    assert not (cli.folder / ".stepwell").exists()
    assert "no meeting is named" in (await by_hand(workspace)).error
    assert 'no meeting "M-9"' in (await by_hand(workspace, meeting_id="M-9")).error


async def test_the_api_adds_pages_shows_and_deletes(workspace):
    async with api_of(workspace) as api:
        assert (await api.post("/meetings", json={"transcript": VTT, "title": "Launch"})).status_code == 201
        await servers_run(workspace)
        assert (await api.get("/meetings/M-1")).json()["actionItems"] == ITEMS
        assert (await api.get("/meetings/1/transcript")).json() == {"transcript": SAID}
        await workspace.triggers.set_enabled("meeting_summary", "MeetingRecordingStopped", False)
        await api.post("/meetings", json={"transcript": "Lead: Again."})
        first = (await api.get("/meetings", params={"limit": 1})).json()
        second = (await api.get("/meetings", params={"cursor": first["nextCursor"]})).json()
        assert [[each["id"] for each in page["items"]] for page in (first, second)] == [["M-2"], ["M-1"]]
        assert [(await api.delete("/meetings/M-1")).status_code for _ in range(2)] == [200, 404]
        assert (await api.post("/meetings", json={"transcript": " "})).status_code == 422


async def test_the_commands_need_no_server(office, cli):
    office.queue(Answer(MINUTES))
    with cli.write("in.vtt", VTT).open() as stdin:
        shown = cli("meetings", "add", "-", "--title", "Launch", "--summarize", stdin=stdin).stdout
    assert "Action items\n  - Tag it (Lead, by Friday)\n  - Tell support\n\nDecisions\n  None." in shown
    assert re.search(r"M-1 .* yes +Launch", cli("meetings").stdout)
    assert len(office.requests) == 1
