"""Turns records into rows, and back."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import ColumnElement, Row, Table, null

from stepwell.core.records import AttemptRecord, RunRecord, StepKey, StepRecord, Suspension
from stepwell.core.statuses import AttemptStatus, Gravity, Status
from stepwell.core.usage import Usage
from stepwell.core.values import NOTHING, Json, encode
from stepwell.store.schema.runs import WHOLE_STEP, runs, steps

NEW_RUN_COLUMNS = [column.name for column in runs.columns if column.name != "position"]
PROGRESS_COLUMNS = NEW_RUN_COLUMNS[NEW_RUN_COLUMNS.index("status") :]
"""The columns that the driver changes as a run goes."""
BARE_STEP = [null().label(each.name) if each.name in ("details", "output") else each for each in steps.c]
"""What `step_from` needs, without the two columns that can be large."""


def item_of(key: StepKey) -> int:
    return WHOLE_STEP if key[1] is None else key[1]


def key_of(step_id: str, item: int) -> StepKey:
    return step_id, None if item == WHOLE_STEP else item


def of_step(table: Table, run_id: str, key: StepKey) -> list[ColumnElement[bool]]:
    return [table.c.run_id == run_id, table.c.step_id == key[0], table.c.item == item_of(key)]


def usage_of(row: Row[Any]) -> Usage:
    return Usage(row.input_tokens, row.output_tokens, row.cost_micros, row.unpriced_calls)


def run_progress(run: RunRecord) -> tuple[Any, ...]:
    usage = run.usage
    return (
        run.status.value,
        run.outcome and run.outcome.value,
        run.forced,
        run.gravity.value,
        run.error,
        run.reason,
        encode(run.warnings) if run.warnings else None,
        usage.input_tokens,
        usage.output_tokens,
        usage.cost_micros,
        usage.unpriced_calls,
        run.finished_at,
        run.wake_at,
        run.signals_read,
    )


def new_run(run: RunRecord, owner: str | None) -> tuple[Any, ...]:
    caller = (run.parent_id, run.parent_key[0], item_of(run.parent_key)) if run.parent_key else (None, None, None)
    template = (run.template_id, run.template_version, run.definition_digest)
    return (run.id, run.root_id, *caller, *template, run.event_type, run.created_at, owner, 0, *run_progress(run))


def run_from(row: Row[Any], payload: str | None) -> RunRecord:
    return RunRecord(
        id=row.id,
        root_id=row.root_id,
        template_id=row.template_id,
        template_version=row.template_version,
        definition_digest=row.definition_digest,
        event_type=row.event_type,
        payload=_decoded(payload, {}),
        created_at=row.created_at,
        parent_id=row.parent_id,
        parent_key=key_of(row.parent_step_id, row.parent_item) if row.parent_id else None,
        status=Status(row.status),
        outcome=row.outcome and Status(row.outcome),
        forced=row.forced,
        gravity=Gravity(row.gravity),
        error=row.error,
        reason=row.reason,
        warnings=_decoded(row.warnings, []),
        usage=usage_of(row),
        finished_at=row.finished_at,
        owner=row.owner,
        wake_at=row.wake_at,
        signals_read=row.signals_read,
    )


def step_row(run_id: str, record: StepRecord) -> tuple[Any, ...]:
    """In the order of the table's columns."""
    return (
        run_id,
        record.key[0],
        item_of(record.key),
        str(record.status),
        record.live,
        record.route,
        record.error,
        record.reason,
        record.attempts,
        record.failures,
        record.item_count,
        record.retry_at,
        record.suspension and encode(asdict(record.suspension)),
        record.child_run_id,
        record.started_at,
        record.finished_at,
        encode(record.details) if record.details else None,
        None if record.output is NOTHING else encode(record.output),
    )


def step_from(row: Sequence[Any]) -> StepRecord:
    _, step_id, item, status, live, route, error, reason, attempts, failures, item_count, *rest = row
    retry_at, suspension, child_run_id, started_at, finished_at, details, output = rest
    waits = _decoded(suspension, None)
    return StepRecord(
        key=key_of(step_id, item),
        status=Status(status),
        live=live,
        output=_decoded(output, NOTHING),
        route=route,
        error=error,
        reason=reason,
        details=_decoded(details, None),
        attempts=attempts,
        failures=failures,
        item_count=item_count,
        retry_at=retry_at,
        suspension=waits and Suspension(**waits | {"events": tuple(waits["events"])}),
        child_run_id=child_run_id,
        started_at=started_at,
        finished_at=finished_at,
    )


def attempt_row(run_id: str, attempt: AttemptRecord) -> tuple[Any, ...]:
    """In the order of the table's columns."""
    usage = attempt.usage
    return (
        run_id,
        attempt.key[0],
        item_of(attempt.key),
        attempt.number,
        str(attempt.status),
        attempt.started_at,
        attempt.finished_at,
        usage.input_tokens,
        usage.output_tokens,
        usage.cost_micros,
        usage.unpriced_calls,
        attempt.error,
    )


def attempt_from(row: Sequence[Any]) -> AttemptRecord:
    _, step_id, item, number, status, started_at, finished_at, *usage, error = row
    return AttemptRecord(
        key_of(step_id, item), number, started_at, AttemptStatus(status), finished_at, error, Usage(*usage)
    )


def _decoded(text: str | None, otherwise: Json) -> Json:
    return otherwise if text is None else json.loads(text)
