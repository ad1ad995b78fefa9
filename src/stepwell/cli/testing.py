"""`stepwell test`."""

# ruff: noqa: PT028 (the command is no pytest test)

import asyncio
from typing import Annotated

import typer

from stepwell import StepwellError
from stepwell.adapters.system import on_stop_signal
from stepwell.cli.command import COMPLETED, FAILED, Invocation
from stepwell.cli.output import indented, one_line, show, show_exactly, show_json, tell
from stepwell.core.errors import counted
from stepwell.domain.pipeline_tests import CaseResult, PipelineTestReport

_MOST_FAILURES = 20


async def test(
    invocation: Invocation,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Test files, folders or built-in templates. Default: the workspace."),
    ] = None,
    record: Annotated[
        str | None, typer.Option("--record", metavar="RUN", help="Write a test from this run, to PATH if given.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Let --record replace a file.")] = False,
    example: Annotated[
        str | None, typer.Option("--example", metavar="ID", help="Print a built-in template's test file.")
    ] = None,
) -> int:
    """Run templates against stubs, from NAME.test.yaml files."""
    tests, named = invocation.workspace.tests, paths or []
    if force and record is None:
        raise StepwellError("--force only lets --record replace a file. Add --record RUN, or leave it out.")
    if example is not None:
        if named or record is not None:
            raise StepwellError("--example only prints a file. Give it neither a PATH nor --record.")
        source = tests.example(example)
        show_json({"id": example, "source": source}) if invocation.as_json else show_exactly(source)
        return COMPLETED
    if record is None:
        return await _run(invocation, named, {})
    if len(named) > 1:
        raise StepwellError("--record writes one file. Give one PATH, or none.")
    written = str(await tests.record_to(record, *named, replace=force))
    if not invocation.as_json:
        show(f"wrote {written}")
    return await _run(invocation, [written], {"file": written})


async def _run(invocation: Invocation, paths: list[str], more: dict[str, str]) -> int:
    on_case = None if invocation.as_json else lambda case: show(_case(case))
    running = asyncio.create_task(invocation.workspace.tests.run(*paths, on_case=on_case))
    received = []

    def stop(number: int) -> None:
        received.append(number)
        running.cancel()

    on_stop_signal(stop)
    await asyncio.wait([running])
    if running.cancelled():
        tell("Stopped.")
        return 128 + received[0]
    report = running.result()
    invocation.answer(lambda: more | report.to_json(), lambda: _summary(report))
    return COMPLETED if report.passed else FAILED


def _case(case: CaseResult) -> str:
    lines = [f"{'ok    ' if case.passed else 'FAILED'}  {one_line(case.file, 1000)}: {one_line(case.name)}"]
    for failure in case.failures[:_MOST_FAILURES]:
        lines.append(f"  {case.file}:{failure.line}: {failure.message}")
        if failure.expected is not None and failure.actual is not None:
            lines += [f"    expected: {failure.expected}", f"    actual:   {indented(failure.actual, 14).lstrip()}"]
    if len(case.failures) > _MOST_FAILURES:
        lines.append(f"  and {len(case.failures) - _MOST_FAILURES:,} more, which --json lists")
    return "\n".join(lines)


def _summary(report: PipelineTestReport) -> str:
    failed = sum(not case.passed for case in report.cases)
    lines = ["", *map(str, report.warnings)]
    lines += [f"No test of {name} took: {', '.join(routes)}" for name, routes in report.untaken_routes.items()]
    lines.append(f"{counted(len(report.cases), 'case')}: {len(report.cases) - failed:,} passed, {failed:,} failed")
    return "\n".join(lines)
