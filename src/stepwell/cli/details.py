"""One run in detail, for `show`."""

from collections import Counter

from stepwell import PipelineRun, Runs, Status, StepDetail, StepRun
from stepwell.cli.output import cost, elapsed, indented, local_time, one_line, spend
from stepwell.cli.reports import labelled
from stepwell.core.errors import counted
from stepwell.core.values import Json, as_text

_MOST_ITEMS = 20


class RunDetails:
    """Every step is named by its step path, which `logs` takes."""

    def __init__(self, runs: Runs, *, whole: bool) -> None:
        self._runs = runs
        self._whole = whole
        self._has_left_out = False

    async def of(self, run: PipelineRun) -> str:
        facts = {
            "run": run.id,
            "template": f"{one_line(run.template_id, 200)}, version {run.template_version}",
            "status": run.status.value,
            "error": run.error,
            "reason": run.reason,
            "called by": run.parent_run_id,
            "forked from": run.forked_from,
            "started": f"{local_time(run.started_at)} ({run.event_type})",
            "took": elapsed(run.started_at, run.finished_at),
            "cost": spend(run.usage) or cost(run.usage),
        }
        lines = [labelled(name, fact) for name, fact in facts.items() if fact]
        lines += self._inputs(run.payload)
        lines += [labelled("warning", warning) for warning in run.warnings]
        lines += ["", *[await self._step(step, "") for step in run.steps]]
        if self._has_left_out:
            lines += ["", f"For every value and item: stepwell show {run.id} --full"]
        return "\n".join(lines)

    async def _step(self, step: StepRun, prefix: str) -> str:
        detail, path = step.detail, prefix + step.id
        assert detail is not None
        tried = counted(step.attempts, "attempt") if step.attempts and not detail.items else ""
        notes = _listed(step.status, tried, elapsed(step.started_at, step.finished_at), spend(step.usage), step.reason)
        facts = [*self._inputs(detail.input), *_attempts(detail), *await self._items(detail, prefix)]
        if step.child_run_id:
            child = await self._runs.get(step.child_run_id, detail=True)
            facts.append(f"child run: {child.id} of {one_line(child.template_id)}, version {child.template_version}")
            facts += [await self._step(inner, f"{path}/") for inner in child.steps]
        if step.error:
            facts.append(labelled("error", step.error))
        if detail.output is not None:
            facts.append(self._value("output", detail.output))
        return "\n".join([f"{path}: {notes}", *map(indented, facts)])

    async def _items(self, detail: StepDetail, prefix: str) -> list[str]:
        items, are_rounds = detail.items, detail.is_loop
        if not items:
            return []
        if self._whole or are_rounds:
            shown = items if self._whole else items[-_MOST_ITEMS:]
        else:
            shown = [each for each in items if each.status is not Status.COMPLETED][:_MOST_ITEMS]
        self._has_left_out |= len(shown) < len(items)
        tally = ", ".join(f"{count:,} {status}" for status, count in sorted(Counter(i.status for i in items).items()))
        return [f"{'rounds' if are_rounds else 'items'}: {tally}", *[await self._step(item, prefix) for item in shown]]

    def _inputs(self, values: dict[str, Json]) -> list[str]:
        return [self._value(f"input {one_line(name)}", value) for name, value in values.items()]

    def _value(self, label: str, value: Json) -> str:
        if self._whole:
            return labelled(label, value)
        line = one_line(as_text(value))
        self._has_left_out |= line.endswith("…")
        return labelled(label, line)


def _attempts(detail: StepDetail) -> list[str]:
    if len(detail.attempts) < 2:
        return []
    return [
        f"attempt {a.number}: {_listed(a.status, elapsed(a.started_at, a.finished_at), spend(a.usage), a.error)}"
        for a in detail.attempts
    ]


def _listed(*notes: str | None) -> str:
    return one_line(", ".join(filter(None, notes)), 300)
