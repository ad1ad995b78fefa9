"""One step of a run, in parts that stay small however large the run is."""

import re
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import TypeAdapter
from starlette.concurrency import run_in_threadpool

from stepwell.app.runtime import Runtime
from stepwell.app.steps import parts, values
from stepwell.app.steps.logs import StoredLog
from stepwell.app.steps.places import Place, at_step
from stepwell.app.steps.transcripts import read_entries
from stepwell.core.errors import StepwellError
from stepwell.core.limits import MIB
from stepwell.core.statuses import Status
from stepwell.core.values import NOTHING, Json, encode
from stepwell.server import answers
from stepwell.server import step_models as models
from stepwell.server.paging import Cursor, Cursors, Limit, Serial
from stepwell.server.routing import ChosenRuntime, RunName, api_router

router = api_router("steps")

ResultT = TypeVar("ResultT")

Offset = Annotated[int, Query(ge=0, le=2**53)]
Statuses = Annotated[list[Status] | None, Query(description="Default: any.")]

_ATTEMPT_CURSORS: Cursors[int] = Cursors("attempts", TypeAdapter(Serial))
_KEY_CURSORS: Cursors[int] = Cursors("state", TypeAdapter(Serial))
_MOST_WRITERS = 10
_PLAIN_TEXT: dict[int | str, dict[str, Any]] = {200: {"content": {"text/plain": {"schema": {"type": "string"}}}}}


class _Named:
    """The step that a request names."""

    def __init__(
        self,
        runtime: ChosenRuntime,
        run: RunName,
        path: Annotated[str, Query(description="A step path, such as `build[2]/lint`.")],
    ) -> None:
        self.runtime: Runtime = runtime
        self.run = run
        self.path = path

    async def read(self, read: Callable[[Place], ResultT]) -> ResultT:
        return await at_step(self.runtime, self.run, self.path, read)

    async def log(self) -> StoredLog:
        return await self.read(partial(StoredLog.of, self.runtime))

    async def answer(self, read: Callable[[Place], Json]) -> Response:
        """Written off the event loop, since a value can be many megabytes."""
        return Response(await self.read(lambda place: encode(read(place)).encode()), media_type="application/json")


Named = Annotated[_Named, Depends()]


@router.get("/runs/{run}/step")
async def get_step(step: Named) -> models.StepOverview:
    """Also of one that has not begun."""

    def overview(place: Place) -> models.StepOverview:
        definition = place.step
        return models.StepOverview(
            **parts.brief_of(place).to_json(),
            label=definition.label if definition else None,
            kind=definition.kind if definition else None,
            body_key=definition.body_key if definition else None,
            repeats=("rounds" if definition.repeat else "items") if definition and place.has_items else None,
            item_count=sum(place.item_counts().values()),
            has_steps=place.has_steps,
            log_size=StoredLog.of(step.runtime, place).size,
            has_transcript=StoredLog.transcript_of(step.runtime, place).size > 0,
        )

    return await step.read(overview)


@router.get("/runs/{run}/step/items")
async def list_step_items(
    step: Named, status: Statuses = None, offset: Offset = 0, limit: Limit = 100
) -> models.StepRows:
    """The items of a forEach, or the rounds of a loop. `offset` counts among those that pass the filter."""
    span = slice(offset, offset + limit)
    return _rows(await step.read(lambda place: parts.items_of(step.runtime, place, status or (), span)), status)


@router.get("/runs/{run}/step/steps")
async def list_inner_steps(
    step: Named, status: Statuses = None, offset: Offset = 0, limit: Limit = 100
) -> models.StepRows:
    """The steps of a group or of a called pipeline, in run order."""
    span = slice(offset, offset + limit)
    return _rows(await step.read(lambda place: parts.steps_in(place, status or (), span)), status)


@router.get("/runs/{run}/step/attempts")
async def list_step_attempts(step: Named, limit: Limit = 50, cursor: Cursor = None) -> models.AttemptPage:
    """Oldest first. Those of a forEach or a loop belong to its items."""
    after = min(_ATTEMPT_CURSORS.read(cursor) or 0, 2**31 - 1)
    found = await step.read(lambda place: parts.attempts_of(place, after, limit + 1))
    page, next_cursor = _ATTEMPT_CURSORS.cut(found, limit, lambda attempt: attempt.number)
    return models.AttemptPage(items=answers.Attempt.each(page), next_cursor=next_cursor)


@router.get("/runs/{run}/step/input", response_model=models.StepInput)
async def get_step_input(step: Named) -> Response:
    """The value of each placeholder that it reads. An item or a round also has its own variables."""
    return await step.answer(lambda place: {"values": values.input_of(step.runtime, place)})


@router.get("/runs/{run}/step/output", response_model=models.StepValue)
async def get_step_output(step: Named) -> Response:
    """For a forEach, the list of all its items' outputs."""
    return await step.answer(lambda place: _value(values.output_of(step.runtime, place)))


@router.get("/runs/{run}/step/state")
async def list_step_state(step: Named, limit: Limit = 100, cursor: Cursor = None) -> models.StateKeyPage:
    """The keys of the state that it saw, in the order in which they were written."""
    first = _KEY_CURSORS.read(cursor) or 0
    found = list(enumerate((await step.read(partial(values.state_keys, step.runtime))).items()))
    page, next_cursor = _KEY_CURSORS.cut(found[first:], limit, lambda each: each[0] + 1)
    items = [models.StateKey(key=key, written_by=writers[-_MOST_WRITERS:]) for _, (key, writers) in page]
    return models.StateKeyPage(items=items, next_cursor=next_cursor)


@router.get("/runs/{run}/step/state/value", response_model=models.StepValue)
async def get_step_state_value(step: Named, key: str) -> Response:
    """One key, as the step saw it."""
    return await step.answer(lambda place: _value(values.state_value(step.runtime, place, key)))


@router.get("/runs/{run}/step/log")
async def get_step_log(
    step: Named,
    offset: Annotated[int | None, Query(ge=0, le=2**53, description="Reads on from this byte.")] = None,
    before: Annotated[int | None, Query(ge=0, le=2**53, description="Reads up to this byte.")] = None,
    limit: Annotated[int, Query(ge=16, le=MIB, description="About the most bytes.")] = 65_536,
) -> models.LogRange:
    """By default, its tail. The far edge moves to the end of a line if there is one, and no character is cut."""
    if offset is not None and before is not None:
        raise StepwellError("offset and before exclude each other. Give one, with a limit.")
    log = await step.log()
    if offset is None:
        excerpt = await run_in_threadpool(log.before, log.size if before is None else before, limit)
    else:
        excerpt = await run_in_threadpool(log.after, offset, limit)
    return models.LogRange(**asdict(excerpt), size=log.size, has_ended=log.has_ended)


@router.get("/runs/{run}/step/log/match")
async def find_in_step_log(
    step: Named,
    text: Annotated[str, Query(min_length=1, max_length=500, description="Case and colour codes do not count.")],
    number: Annotated[int, Query(ge=1, le=2**53, description="Which match to give the offset of.")] = 1,
) -> models.LogMatch:
    """Searches all that is kept of the log."""
    total, offset = await run_in_threadpool((await step.log()).find, text, number)
    return models.LogMatch(total=total, offset=offset)


@router.get("/runs/{run}/step/log/download", response_class=StreamingResponse, responses=_PLAIN_TEXT)
async def download_step_log(step: Named) -> StreamingResponse:
    """As it was written, control codes included."""
    name = "-".join(re.findall(r"[A-Za-z0-9_-]+", step.path))[:100] or "step"
    headers = {"content-disposition": f'attachment; filename="{name}.log"'}
    return StreamingResponse((await step.log()).pieces(), headers=headers, media_type="text/plain")


@router.get("/runs/{run}/step/transcript")
async def get_step_transcript(step: Named, offset: Offset = 0, limit: Limit = 200) -> models.TranscriptRange:
    """What an agent step's agents were sent, said and did, over all its attempts."""
    transcript = await step.read(partial(StoredLog.transcript_of, step.runtime))
    found = await run_in_threadpool(read_entries, transcript, offset, limit)
    items = [models.TranscriptEntry.model_validate(each) for each in found.items]
    return models.TranscriptRange(items=items, end=found.end, has_more=found.has_more, has_ended=transcript.has_ended)


def _rows(found: parts.Rows, statuses: list[Status] | None) -> models.StepRows:
    counts = [models.StatusCount(status=each, count=found.counts[each]) for each in Status if each in found.counts]
    total = sum(each.count for each in counts if not statuses or each.status in statuses)
    return models.StepRows(counts=counts, total=total, items=models.StepRow.each(found.rows))


def _value(value: Json) -> dict[str, Json]:
    return {"hasValue": value is not NOTHING, "value": None if value is NOTHING else value}
