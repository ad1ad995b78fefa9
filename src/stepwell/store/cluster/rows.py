"""Turns calls and their results into rows, and back."""

import json
from typing import Any

from sqlalchemy import Connection, Row, select

from stepwell.cluster.ports import Call, Ending, Stop, Tie
from stepwell.core.results import ChildCall, ResultKind, StepResult
from stepwell.core.values import NOTHING, encode
from stepwell.store.graphs import GraphCache
from stepwell.store.rows import item_of, key_of
from stepwell.store.schema.cluster import calls

BARE_CALLS = select(*(column for column in calls.c if column.name not in ("wakeups", "result")))


def call_row(call: Call) -> dict[str, Any]:
    names = ("id", "root_id", "run_id", "attempt", "is_idempotent", "queue", "host")
    return {name: getattr(call, name) for name in names} | {
        "step_id": call.key[0],
        "item": item_of(call.key),
        "tie": call.tie.value,
        "stop": int(call.stop),
        "wakeups": None if call.wakeups is None else encode(call.wakeups),
    }


def call_from(row: Row[Any], wakeups: str | None = None) -> Call:
    return Call(
        *(row.id, row.root_id, row.run_id, key_of(row.step_id, row.item), row.attempt, row.is_idempotent),
        *(row.queue, row.host, Tie(row.tie)),
        wakeups=None if wakeups is None else json.loads(wakeups),
        stop=Stop(row.stop),
        worker=row.worker,
        claimed_at=row.claimed_at,
        ending=row.ending and Ending(row.ending),
    )


def result_text(result: StepResult) -> str:
    """A child's template is named by its digest."""
    child = result.call
    return encode(
        {
            "kind": result.kind.name,
            **({} if result.output is NOTHING else {"output": result.output}),
            "route": result.route_key,
            "message": result.message,
            "mayRetry": result.may_retry,
            "events": list(result.events),
            "until": result.until_ms,
            "isHold": result.is_hold,
            "child": child and [child.graph.digest, child.version, child.payload],
            "details": dict(result.details),
        }
    )


def result_from(text: str, connection: Connection, graphs: GraphCache) -> StepResult:
    found = json.loads(text)
    child = found["child"]
    return StepResult(
        ResultKind[found["kind"]],
        found.get("output", NOTHING),
        found["route"],
        found["message"],
        found["mayRetry"],
        tuple(found["events"]),
        found["until"],
        found["isHold"],
        child and ChildCall(graphs.load(connection, child[0]), child[1], child[2]),
        found["details"],
    )
