"""Runs."""

from contextlib import suppress
from datetime import date, datetime
from typing import Annotated

from fastapi import Query, Response
from pydantic import PlainValidator, TypeAdapter
from starlette.concurrency import run_in_threadpool

from stepwell.app.feeds import summarize
from stepwell.app.log_pages import LogPager, LogPlace
from stepwell.app.lookup import find_run
from stepwell.app.views import PipelineRun
from stepwell.core.errors import ConflictError
from stepwell.core.statuses import Status
from stepwell.domain.periods import Period, day_or_time
from stepwell.server import answers, requests
from stepwell.server.paging import Cursor, Cursors, Limit, Serial
from stepwell.server.routing import ChosenRuntime, ChosenWorkspace, RunName, StepPath, api_router
from stepwell.store.history import Bookmark

router = api_router("runs")

LOG_CURSORS = Cursors("logs", TypeAdapter(LogPlace))
_RUN_CURSORS: Cursors[tuple[int, int]] = Cursors("runs", TypeAdapter(tuple[Serial, Serial]))
_TEMPLATE_CURSORS = Cursors("run-templates", TypeAdapter(str))

# Pydantic's own would take a time at midnight for its whole day.
_DayOrTime = Annotated[date, PlainValidator(day_or_time, json_schema_input_type=date | datetime)]
WithPayloads = Annotated[bool, Query(alias="withPayloads", description="If false, each trigger's `payload` is empty.")]


class RunTemplate(answers.Answer):
    template_id: str


class RunTemplatePage(answers.Page):
    items: list[RunTemplate]


@router.get("/runs")
async def list_runs(
    runtime: ChosenRuntime,
    status: Annotated[list[answers.RunStatus] | None, Query()] = None,
    template: str | None = None,
    since: Annotated[_DayOrTime | None, Query(description="Started then or later: a UTC day, or a time.")] = None,
    until: Annotated[_DayOrTime | None, Query(description="Started then or earlier. A day counts whole.")] = None,
    with_payloads: WithPayloads = True,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> answers.RunPage:
    """Newest first. Child runs are reached through the step that called them."""
    after = _RUN_CURSORS.read(cursor)
    found, bookmark = await runtime.stores.history.page(
        limit=limit,
        statuses=[Status(each) for each in status or ()],
        template_id=template,
        started=Period.between(since, until),
        with_payloads=with_payloads,
        after=Bookmark(*after) if after else None,
        now=runtime.clock.now(),
    )
    items = answers.RunSummary.each([await summarize(runtime, run) for run in found])
    return answers.RunPage(items=items, next_cursor=_RUN_CURSORS.write(bookmark) if bookmark else None)


@router.get("/run-templates")
async def list_run_templates(runtime: ChosenRuntime, limit: Limit = 50, cursor: Cursor = None) -> RunTemplatePage:
    """The templates that `listRuns` has runs of, by id. One that was run from a file need not be stored."""
    rest = await runtime.stores.history.template_ids(after=_TEMPLATE_CURSORS.read(cursor) or "", limit=limit + 1)
    ids, next_cursor = _TEMPLATE_CURSORS.cut(rest, limit, str)
    return RunTemplatePage(items=[RunTemplate(template_id=each) for each in ids], next_cursor=next_cursor)


@router.post("/runs", status_code=201, response_model=answers.Run)
async def start_run(workspace: ChosenWorkspace, body: requests.Start) -> Response:
    """Answers once the run is on disk, without waiting for its end."""
    handle = await workspace.runs.start(
        body.as_source(), body.inputs, event_type=body.event_type, budget_usd=body.budget_usd
    )
    return await _answer(await workspace.runs.get(handle.id), 201)


@router.post("/runs/resume", status_code=202)
async def resume_runs(workspace: ChosenWorkspace, runtime: ChosenRuntime) -> answers.Resumed:
    """Takes over every unfinished run that no process drives."""
    found = await runtime.stores.history.each([handle.id for handle in await workspace.runs.resume_all()])
    return answers.Resumed(items=answers.RunSummary.each([await summarize(runtime, run) for run in found]))


@router.get("/runs/{run}", response_model=answers.Run)
async def get_run(workspace: ChosenWorkspace, run: RunName) -> Response:
    """With its state and its steps."""
    return await _answer(await workspace.runs.get(run), 200)


@router.get("/runs/{run}/detail", response_model=answers.DetailedRun)
async def get_run_detail(workspace: ChosenWorkspace, run: RunName) -> Response:
    """Each step also has its input, output, attempts and items."""
    return await _answer(await workspace.runs.get(run, detail=True), 200, answers.DetailedRun)


@router.post("/runs/{run}/cancel", status_code=202, response_model=answers.Run)
async def cancel_run(workspace: ChosenWorkspace, run: RunName, body: requests.Cancel | None = None) -> Response:
    """Answers once the request is on disk. The run may still be stopping."""
    return await _answer(await workspace.runs.cancel(run, force=body is not None and body.force, wait=False), 202)


@router.post("/runs/{run}/retry", status_code=202, response_model=answers.Run)
async def retry_run(workspace: ChosenWorkspace, runtime: ChosenRuntime, run: RunName) -> Response:
    """Reopens a failed or cancelled run. What has finished stands."""
    found = await find_run(runtime, run)
    if found.outcome is not None and not found.status.has_ended:
        raise ConflictError(f"run {found.id} is still stopping. Retry it once it has ended.")
    return await _answer(await workspace.runs.get((await workspace.runs.retry(found.id)).id), 202)


@router.post("/runs/{run}/fork", status_code=201, response_model=answers.Run)
async def fork_run(workspace: ChosenWorkspace, run: RunName, body: requests.Fork) -> Response:
    """Starts a new run that takes over what has not changed. Answers once that is on disk."""
    handle = await workspace.runs.fork(run, **body.changes(), yes=body.yes, budget_usd=body.budget_usd)
    return await _answer(await workspace.runs.get(handle.id), 201)


@router.post("/runs/{run}/fork/preview")
async def preview_fork(workspace: ChosenWorkspace, run: RunName, body: requests.Fork) -> answers.ForkPreview:
    """What such a fork would take over, and what it would run again and why. Stores nothing."""
    return answers.ForkPreview.of(await workspace.runs.preview_fork(run, **body.changes()))


@router.post("/runs/{run}/resume", status_code=202, response_model=answers.Run)
async def resume_run(workspace: ChosenWorkspace, run: RunName, body: requests.Resume | None = None) -> Response:
    """Takes over an unfinished run whose process is gone, or that a budget holds."""
    if body is None or body.budget_usd is None:
        return await _answer(await workspace.runs.get((await workspace.runs.resume(run)).id), 202)
    run_id = (await workspace.runs.get(run)).id
    await workspace.spend.set_budget(run_id, body.budget_usd)
    with suppress(ConflictError):
        await workspace.runs.resume(run_id)
    return await _answer(await workspace.runs.get(run_id), 202)


@router.post("/runs/{run}/approve", status_code=202, response_model=answers.Run)
async def approve_gate(workspace: ChosenWorkspace, run: RunName, body: requests.GateAnswer) -> Response:
    """Answers once the decision is on disk. The first one stands, and a later one is a conflict."""
    await workspace.gates.approve(run, body.step, reason=body.reason, by=body.by)
    return await _answer(await workspace.runs.get(run), 202)


@router.post("/runs/{run}/reject", status_code=202, response_model=answers.Run)
async def reject_gate(workspace: ChosenWorkspace, run: RunName, body: requests.GateAnswer) -> Response:
    """As approving does."""
    await workspace.gates.reject(run, body.step, reason=body.reason, by=body.by)
    return await _answer(await workspace.runs.get(run), 202)


@router.post("/runs/{run}/wake")
async def wake_run(workspace: ChosenWorkspace, run: RunName, body: requests.Wake) -> answers.Woken:
    """Delivers an event to a run, before or after a step suspends on it."""
    return answers.Woken(delivered=await workspace.runs.wake(run, body.event, body.payload))


@router.get("/runs/{run}/logs")
async def get_logs(
    runtime: ChosenRuntime, run: RunName, step: StepPath = None, limit: Limit = 200, cursor: Cursor = None
) -> answers.LogPage:
    """What has been logged so far, in run order. A page holds at most 2 MiB of it."""
    pager = LogPager(runtime, (await find_run(runtime, run)).id, step, LOG_CURSORS.read(cursor) or LogPlace())
    page = await pager.next_page(limit)
    items = [answers.LogPiece.model_validate(chunk, from_attributes=True) for chunk in page.chunks]
    return answers.LogPage(items=items, next_cursor=LOG_CURSORS.write(pager.place) if page.has_more else None)


async def _answer(run: PipelineRun, status: int, model: type[answers.Answer] = answers.Run) -> Response:
    """Written off the event loop, since a run can have 100,000 items."""
    text = await run_in_threadpool(lambda: model.of(run).model_dump_json())
    return Response(text, status, media_type="application/json")
