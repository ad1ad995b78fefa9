"""Builds the views of a run from its records."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from stepwell.app.groups import NamedFiles
from stepwell.app.runtime import Runtime
from stepwell.app.views import Attempt, PipelineRun, RunSummary, StepDetail, StepRun
from stepwell.core.definition import StepDefinition, StepKind
from stepwell.core.durations import as_datetime
from stepwell.core.records import AttemptRecord, RunRecord, StepRecord, step_path
from stepwell.core.state import StateLog
from stepwell.core.statuses import Status
from stepwell.core.usage import NO_USAGE
from stepwell.core.validation.reads import reads_of
from stepwell.core.values import NOTHING, Json
from stepwell.domain.history import RunHistory
from stepwell.engine.surroundings import Group, RunScene


def summary_of(run: RunRecord, *, is_orphan: bool = False) -> RunSummary:
    return RunSummary(**_summary_fields(run, is_orphan))


def run_of(
    history: RunHistory,
    runtime: Runtime,
    *,
    is_orphan: bool = False,
    group: Group | None = None,
    forked_from: str | None = None,
) -> PipelineRun:
    """With each step's detail, if the history holds the attempts."""
    viewer = _Viewer(history, runtime, group)
    state = dict(viewer.state.seen_by(None))
    steps = [viewer.step(history.graph.steps[step_id]) for step_id in history.graph.order]
    outputs = {key: state[key] for key in viewer.last_keys()}
    summary = _summary_fields(history.run, is_orphan)
    return PipelineRun(**summary, state=state, steps=steps, outputs=outputs, forked_from=forked_from)


class _Viewer:
    def __init__(self, history: RunHistory, runtime: Runtime, group: Group | None) -> None:
        self.state = StateLog(history.graph, history.records)
        self._group = group
        self._history = history
        self._runtime = runtime
        self._items: dict[str, list[StepRecord]] = {}
        for (step_id, index), record in history.records.items():
            if index is not None:
                self._items.setdefault(step_id, []).append(record)

    @cached_property
    def _scene(self) -> RunScene:
        history, files = self._history, NamedFiles(self._runtime.files)
        return RunScene(history.graph, history.run, history.records, self.state, files, group=self._group)

    def step(self, step: StepDefinition) -> StepRun:
        record = self._history.records.get((step.id, None)) or never_begun(step.id, self._history.run.status)
        items = self._items.get(step.id, [])
        if self._history.attempts is None:
            return step_of(record, items)
        views = [step_of(item, detail=self._detail(item, self._given(step, item.key[1] or 0), [])) for item in items]
        has_read = record.started_at is not None
        return step_of(record, items, self._detail(record, self._input(step) if has_read else {}, views))

    def last_keys(self) -> list[str]:
        """The keys of steps that wrote something, and after which no step did."""
        graph, records = self._history.graph, self._history.records
        followed: set[str] = set()
        keys = []
        for step_id in reversed(graph.order):
            step, record = graph.steps[step_id], records.get((step_id, None))
            has_written = (
                record is not None
                and step.kind is not StepKind.ROUTER
                and record.stands
                and self.state.output_of(record) is not NOTHING
            )
            if has_written and step.written_key is not None and step_id not in followed:
                keys.append(step.written_key)
            if (has_written and step.written_key is not None) or step_id in followed:
                followed.update(graph.incoming[step_id])
        return keys[::-1]

    def _detail(self, record: StepRecord, read: dict[str, Json], items: list[StepRun]) -> StepDetail:
        attempts = (self._history.attempts or {}).get(record.key, ())
        output = self.state.output_of(record)
        is_loop = record.key[1] is None and record.key[0] in self._history.graph.loops
        return StepDetail(read, None if output is NOTHING else output, list(map(attempt_of, attempts)), items, is_loop)

    def _given(self, step: StepDefinition, index: int) -> dict[str, Json]:
        return {step.repeat.index_key: index} if step.repeat else {step.item_key: self._scene.items(step)[index]}

    def _input(self, step: StepDefinition) -> dict[str, Json]:
        renderer = self._scene.around(step).renderer
        declaration = self._runtime.built_in_catalog.get(step.body_key or "")
        placeholders = (read.placeholder for read in reads_of(step, declaration))
        return {each.name: value for each in placeholders if (value := renderer.find(each.path)) is not NOTHING}


def _summary_fields(run: RunRecord, is_orphan: bool) -> dict[str, Any]:
    return {
        "id": run.id,
        "template_id": run.template_id,
        "template_version": run.template_version,
        "status": run.status,
        "error": run.error,
        "reason": f"no process drives it. Continue it with: stepwell resume {run.id}" if is_orphan else run.reason,
        "event_type": run.event_type,
        "payload": run.payload,
        "parent_run_id": run.parent_id,
        "warnings": list(run.warnings),
        "usage": run.usage,
        "started_at": as_datetime(run.created_at),
        "finished_at": _time(run.finished_at),
    }


def never_begun(step_id: str, run_status: Status) -> StepRecord:
    """Stands in for a step that has no record."""
    if run_status is Status.COMPLETED:
        return StepRecord((step_id, None), Status.SKIPPED, reason="a step completed the run before it")
    return StepRecord((step_id, None), Status.CANCELLED if run_status.has_ended else Status.PENDING)


def step_of(record: StepRecord, items: Sequence[StepRecord] = (), detail: StepDetail | None = None) -> StepRun:
    attempts, usage = record.attempts, record.usage
    for item in items:
        attempts += item.attempts
        if item.usage is not NO_USAGE:
            usage += item.usage
    outcome = (record.error, record.reason, record.route, record.child_run_id)
    times = (_time(record.started_at), _time(record.finished_at))
    return StepRun(step_path(record.key), record.status, attempts, *outcome, usage, *times, detail)


def attempt_of(record: AttemptRecord) -> Attempt:
    times = (as_datetime(record.started_at), _time(record.finished_at))
    return Attempt(record.number, record.status.value, record.error, record.usage, *times)


def _time(epoch_ms: int | None) -> datetime | None:
    return None if epoch_ms is None else as_datetime(epoch_ms)
