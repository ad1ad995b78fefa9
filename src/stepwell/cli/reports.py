"""Runs, in words."""

import json
from collections.abc import Sequence

from stepwell import PipelineRun, RunSummary, Status
from stepwell.cli.output import cost, elapsed, indented, local_time, one_line, spend, table
from stepwell.cli.streams import results
from stepwell.core.errors import counted
from stepwell.core.values import Json, as_text


def outputs(run: PipelineRun) -> str:
    """In a pipe, a single output stands alone: text as it is, and anything else as JSON."""
    if run.status is not Status.COMPLETED or not run.outputs:
        return ""
    if len(run.outputs) > 1:
        return outline(run.outputs)
    (value,) = run.outputs.values()
    return (
        outline(value)
        if results().is_terminal or isinstance(value, str)
        else json.dumps(value, ensure_ascii=False, indent=2)
    )


def outline(value: Json) -> str:
    """A value for people: maps and lists by indentation, and text without quotes or escapes."""
    if isinstance(value, dict) and value:
        return "\n".join(labelled(key, member) for key, member in value.items())
    if isinstance(value, list) and value:
        return "\n".join("- " + outline(member).replace("\n", "\n  ") for member in value)
    return as_text(value)


def labelled(label: str, value: Json) -> str:
    text = outline(value) or '""'
    is_block = "\n" in text or (isinstance(value, dict | list) and value)
    return f"{label}:\n{indented(text)}" if is_block else f"{label}: {text}"


def verdict(run: PipelineRun, *, has_gates: bool = False) -> str:
    took = elapsed(run.started_at, run.finished_at)
    state = (
        "was stopped" if run.status is Status.RUNNING else f"is {run.status}" if not took else f"{run.status} in {took}"
    )
    lines = [f"run {run.id} {state}, cost {spend(run.usage) or cost(run.usage)}"]
    if run.status is Status.COMPLETED and (failed := [step.id for step in run.steps if step.status is Status.FAILED]):
        lines.append(f"  {counted(len(failed), 'step')} failed under continueOnFail: {one_line(', '.join(failed))}")
    lines += [indented(line) for line in (run.error, run.reason) if line]
    if run.status is Status.SUSPENDED and not has_gates and "stepwell resume" not in (run.reason or ""):
        lines.append(f"  When it can go on: stepwell resume {run.id}")
    elif run.status is Status.FAILED and "stepwell retry" not in (run.error or ""):
        lines += [f"  See what happened: stepwell logs {run.id}", f"  Run the rest again: stepwell retry {run.id}"]
        lines.append(f"  A retry keeps the template as it was. After an edit: stepwell fork {run.id} --template FILE")
    return "\n".join(lines)


def listing(runs: Sequence[RunSummary]) -> str:
    heading = ("RUN", "TEMPLATE", "STATUS", "STARTED", "TOOK", "COST", "")
    rows = [
        (
            run.id,
            one_line(run.template_id, 40),
            run.status.value,
            local_time(run.started_at),
            elapsed(run.started_at, run.finished_at),
            cost(run.usage),
            one_line(run.error or run.reason or "", 70),
        )
        for run in runs
    ]
    return table([heading, *rows])
