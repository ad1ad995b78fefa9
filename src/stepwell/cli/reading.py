"""The commands that read runs: runs, show, logs."""

from datetime import date
from enum import StrEnum
from typing import Annotated

import typer

from stepwell import Status, StepwellError
from stepwell.cli import reports
from stepwell.cli.asking import described
from stepwell.cli.command import Invocation, RunArgument
from stepwell.cli.details import RunDetails
from stepwell.cli.output import show as show_text
from stepwell.cli.output import show_exactly, show_json, tell
from stepwell.cli.streams import results
from stepwell.domain.periods import day_or_time
from stepwell.engine.patience import become_patient

RunStatus = StrEnum("RunStatus", [status.value for status in Status if status is not Status.SKIPPED])  # type: ignore[misc]


def _positive(limit: int) -> int:
    if limit < 1:
        raise typer.BadParameter("it must be 1 or more.")
    return min(limit, 2**31 - 1)


def _end(option: str, text: str | None) -> date | None:
    try:
        return None if text is None else day_or_time(text)
    except ValueError as error:
        raise StepwellError(f"{option} {error}.") from None


async def runs(
    invocation: Invocation,
    statuses: Annotated[
        list[RunStatus] | None,
        typer.Option("--status", metavar="STATUS", help=f"Only these: {', '.join(RunStatus)}. May be repeated."),
    ] = None,
    template: Annotated[str | None, typer.Option(metavar="ID", help="Only runs of this template.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Started on or after this ISO date or time, by default in UTC.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Started then or earlier. A day counts whole.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", callback=_positive, help="At most this many.")] = 50,
) -> None:
    """List runs, newest first."""
    wanted = [Status(status) for status in statuses or ()]
    found = await invocation.workspace.runs.newest(
        limit=limit, statuses=wanted, template_id=template, since=_end("--since", since), until=_end("--until", until)
    )
    invocation.answer(lambda: [run.to_json() for run in found], lambda: reports.listing(found) if found else "No runs.")


async def show(
    invocation: Invocation,
    run: RunArgument,
    full: Annotated[bool, typer.Option("--full", help="Every value and every item in full.")] = False,
) -> None:
    """Show a run, step by step.

    Each step has its input, output, attempts, time and cost. Items that did not complete and child runs are shown too.
    """
    found = await invocation.workspace.runs.get(run, detail=True)
    if invocation.as_json:
        show_json(found.to_json())
    else:
        show_text(await RunDetails(invocation.workspace.runs, whole=full).of(found))
        if not found.status.has_ended and (gates := await invocation.workspace.gates.waiting(found.id)):
            show_text(f"\n{described(gates)}")


async def logs(
    invocation: Invocation,
    run: RunArgument,
    step: Annotated[
        str | None, typer.Argument(metavar="[STEP]", help="A step path, such as build, review[2] or review[2]/lint.")
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on for as long as the run does.")] = False,
    raw: Annotated[bool, typer.Option("--raw", help="Keep colours and control characters.")] = False,
) -> None:
    """Print what a run's steps logged."""
    if follow:
        become_patient()
    pieces = invocation.workspace.runs.logs(run, step, follow=follow)
    if invocation.as_json:
        by_step: dict[str, list[str]] = {}
        async for piece in pieces:
            by_step.setdefault(piece.step, []).append(piece.text)
        show_json([{"step": path, "text": "".join(texts)} for path, texts in by_step.items()])
        return
    current, line_break, is_empty = step, "", True
    async for piece in pieces:
        if piece.step != current:
            show_text(f"{line_break}==> {piece.step} <==")
        if raw:
            show_exactly(piece.text)
        else:
            show_text(piece.text, end="")
        current, line_break = piece.step, "" if piece.text.endswith("\n") else "\n"
        is_empty = False
        if not results().has_reader:
            return
    if is_empty:
        tell("Nothing was logged.")
    elif results().is_terminal:
        show_text(line_break, end="")
