"""The commands that drive a run: run, resume, retry, cancel."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated

import typer

from stepwell import RunHandle, RunSummary, Status
from stepwell.cli import reports
from stepwell.cli.command import (
    InputsOption,
    Invocation,
    RunArgument,
    TemplateArgument,
)
from stepwell.cli.foreground import Foreground, is_on_workers
from stepwell.cli.inputs import parse_input
from stepwell.cli.output import tell
from stepwell.core.errors import ConflictError

_PATIENCE_SECONDS = 3


Budget = Annotated[
    float | None, typer.Option("--budget", metavar="USD", help="The most that the run may spend in all.")
]


async def run(
    invocation: Invocation,
    template: TemplateArgument,
    inputs: InputsOption = None,
    event_type: Annotated[
        str, typer.Option("--as", metavar="EVENT_TYPE", help="Which of several starts to enter at.")
    ] = "manual",
    budget: Budget = None,
) -> int:
    """Run a template in the foreground.

    Progress goes to stderr, and the final outputs to stdout. Ctrl-C leaves the run resumable.
    """
    given = dict(map(parse_input, inputs or ()))
    start = partial(invocation.workspace.runs.start, template, given, event_type=event_type, budget_usd=budget)
    return await Foreground(invocation).drive_one(start)


async def resume(
    invocation: Invocation,
    run: Annotated[
        str | None, typer.Argument(metavar="[RUN]", help="A run's id, any unique start of one, or last. Default: all.")
    ] = None,
    budget: Budget = None,
) -> int:
    """Continue unfinished runs whose process is gone.

    With --budget and no RUN, each run that a budget holds gets that budget.
    """
    workspace = invocation.workspace
    if run is None:
        return await _resume_all(invocation, budget)
    foreground, found = Foreground(invocation), await workspace.runs.get(run)
    if found.status.has_ended:
        return await foreground.report(found)
    if budget is None:
        try:
            return await foreground.drive_one(lambda: workspace.runs.resume(found.id))
        except ConflictError:
            if not (found := await workspace.runs.get(found.id)).status.has_ended:
                raise
            return await foreground.report(found)
    await workspace.spend.set_budget(found.id, budget)
    return await foreground.go_on(found.id)


async def _resume_all(invocation: Invocation, budget: float | None) -> int:
    workspace, foreground = invocation.workspace, Foreground(invocation, several=True)
    if budget is not None:
        for run_id in await workspace.spend.held():
            await workspace.spend.set_budget(run_id, budget)
    driven = [await foreground.with_answers(each) for each in await foreground.drive(workspace.runs.resume_all)]
    invocation.answer(
        lambda: [RunSummary.to_json(each) for each in driven],
        lambda: "\n".join(filter(None, (reports.outputs(each) for each in driven))),
    )
    for each in driven:
        await foreground.tell_of(each)
    if not driven:
        tell("There is no run to resume.")
    return foreground.exit_status(driven)


async def retry(invocation: Invocation, run: RunArgument) -> int:
    """Reopen a failed or cancelled run. What has finished stands."""

    async def reopen() -> RunHandle:
        with _if_slow("Waiting for the run to end, since a step that is not idempotent may finish."):
            return await invocation.workspace.runs.retry(run)

    return await Foreground(invocation).drive_one(reopen)


async def cancel(
    invocation: Invocation,
    run: RunArgument,
    force: Annotated[bool, typer.Option("--force", help="Also stop steps that are not idempotent.")] = False,
    wait: Annotated[bool, typer.Option(help="Return only once the run has ended.")] = True,
) -> None:
    """Cancel a run, whichever process drives it."""
    note = "Waiting for its steps to stop."
    if not force:
        note += " One that is not idempotent may finish, unless you add --force."
    if is_on_workers(invocation):
        note += " On Temporal, that needs its server and a worker."
    with _if_slow(note):
        cancelled = await invocation.workspace.runs.cancel(run, force=force, wait=wait)
    for step in cancelled.steps:
        if step.status is Status.FAILED and step.finished_at == cancelled.finished_at:
            tell(f'warning: step "{step.id}" failed: {step.error}')
    said = f"is {cancelled.status}" if cancelled.status.has_ended else "has been asked to stop"
    if wait and cancelled.status is Status.SUSPENDED:
        said = f"has stopped, but {cancelled.reason}. To stop that too, add --force."
    invocation.answer(cancelled.to_json, lambda: f"run {cancelled.id} {said}")


@contextmanager
def _if_slow(note: str) -> Iterator[None]:
    reminder = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, tell, note)
    try:
        yield
    finally:
        reminder.cancel()
