"""Live runs and logs, as server-sent events."""

from typing import Annotated, Any, Literal

from fastapi import Header, Request
from pydantic import TypeAdapter

from stepwell.app.feeds import RunsFeed, StepProgress, follow_run, rest_ms
from stepwell.app.log_pages import LogPager, LogPlace
from stepwell.app.lookup import NotStartedError, find_run, read_outline
from stepwell.app.runtime import Runtime
from stepwell.core.records import RunRecord
from stepwell.server import answers
from stepwell.server.event_stream import Events, EventStream, ProblemEvent, StreamEvent
from stepwell.server.paging import Cursors, Serial
from stepwell.server.routes import diagnosis
from stepwell.server.routes.runs import LOG_CURSORS, WithPayloads, list_runs
from stepwell.server.routing import ChosenRuntime, RunName, StepPath, api_router

router = api_router("streams")
router.routes.extend(diagnosis.router.routes)

LastEventId = Annotated[str | None, Header(alias="Last-Event-ID", description="Goes on after that event.")]

_FEED_CURSORS: Cursors[int] = Cursors("feed", TypeAdapter(Serial))
_LONGEST_EVENT_ID = 4000
_PIECES_IN_AN_EVENT = 200


class ItemCounts(answers.Answer):
    ended: int
    total: int


class LiveStep(answers.Step):
    item_counts: ItemCounts | None
    """Set once a forEach has its list."""


class RunsSnapshot(StreamEvent):
    """The first page of `listRuns`."""

    type: Literal["snapshot"]
    page: answers.RunPage


class RunEvent(StreamEvent):
    """A run is new or has changed."""

    type: Literal["run"]
    run: answers.RunSummary


class RunSnapshot(StreamEvent):
    type: Literal["snapshot"]
    run: answers.RunSummary
    steps: list[LiveStep]


class RunChange(StreamEvent):
    type: Literal["change"]
    run: answers.RunProgress | None
    """Null if only steps have changed."""
    steps: list[LiveStep]
    """Those that have changed."""


class LogEvent(StreamEvent):
    type: Literal["log"]
    items: list[answers.LogPiece]


class EndEvent(StreamEvent):
    """Nothing follows, so a client should not connect again."""

    type: Literal["end"]


def _stream_of(events: Any) -> dict[str, Any]:
    described = {"model": events | ProblemEvent, "description": "The schema is that of each event."}
    return {"response_class": EventStream, "responses": {200: described}}


@router.get("/runs/stream", **_stream_of(RunsSnapshot | RunEvent))
async def stream_runs(
    request: Request, runtime: ChosenRuntime, with_payloads: WithPayloads = True, last_event_id: LastEventId = None
) -> EventStream:
    """The newest runs, and then each run that is added or changes."""
    feed = RunsFeed(runtime, _FEED_CURSORS.read(last_event_id), with_payloads=with_payloads)
    return EventStream(_runs_events(runtime, feed, with_payloads), request.app.state.stopping)


@router.get("/runs/{run}/stream", **_stream_of(RunSnapshot | RunChange | EndEvent))
async def stream_run(request: Request, runtime: ChosenRuntime, run: RunName) -> EventStream:
    """The run and its steps, then their changes, then the end."""
    return EventStream(_run_events(runtime, await find_run(runtime, run)), request.app.state.stopping)


@router.get("/runs/{run}/logs/stream", **_stream_of(LogEvent | EndEvent))
async def stream_logs(
    request: Request, runtime: ChosenRuntime, run: RunName, step: StepPath = None, last_event_id: LastEventId = None
) -> EventStream:
    """The logs so far, and then what is added, until the run or the step ends."""
    run_id = (await find_run(runtime, run)).id
    pager = LogPager(runtime, run_id, step, LOG_CURSORS.read(last_event_id) or LogPlace())
    await _has_started(runtime, run_id, pager)
    return EventStream(_log_events(runtime, run_id, pager), request.app.state.stopping)


async def _runs_events(runtime: Runtime, feed: RunsFeed, with_payloads: bool) -> Events:
    await feed.open()
    page = await list_runs(runtime, with_payloads=with_payloads)
    yield RunsSnapshot(type="snapshot", page=page), _FEED_CURSORS.write(feed.since)
    async for run in feed.changes():
        yield RunEvent(type="run", run=answers.RunSummary.of(run)), _FEED_CURSORS.write(feed.since)


async def _run_events(runtime: Runtime, found: RunRecord) -> Events:
    is_first = True
    async for run, changed in follow_run(runtime, found.id):
        steps = [_live_step(each) for each in changed]
        if run is not None and is_first:
            whole = answers.RunSummary.of(run)
            whole.trigger.payload, is_first = found.payload, False
            yield RunSnapshot(type="snapshot", run=whole, steps=steps), None
        else:
            yield RunChange(type="change", run=answers.RunProgress.of(run) if run else None, steps=steps), None
    yield EndEvent(type="end"), None


def _live_step(progress: StepProgress) -> LiveStep:
    counts = progress.item_counts
    item_counts = None if counts is None else ItemCounts(ended=counts[0], total=counts[1])
    return LiveStep.model_validate(progress.step.to_json() | {"itemCounts": item_counts})


async def _log_events(runtime: Runtime, run_id: str, pager: LogPager) -> Events:
    work = 0
    while True:
        began, has_more = runtime.clock.now(), False
        page = await pager.next_page(_PIECES_IN_AN_EVENT) if await _has_started(runtime, run_id, pager) else None
        # Catching up is costly once, which must not slow what follows.
        earlier, work = work, runtime.clock.now() - began
        rest = rest_ms(min(earlier, work))
        if page is not None:
            if page.chunks:
                items = [answers.LogPiece.model_validate(chunk, from_attributes=True) for chunk in page.chunks]
                # An id must fit in a header. Without one, a client goes on from an earlier place, and loses nothing.
                place = LOG_CURSORS.write(pager.place)
                yield LogEvent(type="log", items=items), place if len(place) <= _LONGEST_EVENT_ID else None
            if page.has_ended:
                yield EndEvent(type="end"), None
                return
            has_more = page.has_more
        await runtime.clock.sleep(0 if has_more else rest)


async def _has_started(runtime: Runtime, run_id: str, pager: LogPager) -> bool:
    """Raises if the step path names nothing, and never will."""
    try:
        await pager.locate()
    except NotStartedError:
        if not (await read_outline(runtime, run_id)).run.status.has_ended:
            return False
        await pager.locate()  # It may have started just before the end.
    return True
