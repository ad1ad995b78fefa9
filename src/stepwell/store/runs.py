"""The engine's store, in SQL."""

import json
from collections.abc import Sequence
from functools import partial

from sqlalchemy import Connection, bindparam, select, update

from stepwell.core.concurrency import Line
from stepwell.core.records import RunRecord, Signal, StepKey, StepRecord
from stepwell.core.statuses import Status
from stepwell.engine.ports import Commit, StoredRun
from stepwell.store import rows
from stepwell.store.admission import heads_of, why_queued
from stepwell.store.commits import write_commits
from stepwell.store.database import Database
from stepwell.store.graphs import GraphCache
from stepwell.store.schema.runs import attempts, payloads, runs, signals, steps
from stepwell.store.signalling import add_signal as add_signal

WITH_PAYLOAD = select(runs, payloads.c.payload).outerjoin(payloads)
BARE_RUN = select(runs).where(runs.c.id == bindparam("run_id"))

_RUN = WITH_PAYLOAD.where(runs.c.id == bindparam("run_id"))
_OPEN_CHILDREN = WITH_PAYLOAD.where(
    runs.c.root_id == bindparam("root_id"), runs.c.parent_id.is_not(None), runs.c.status != Status.COMPLETED.value
).order_by(runs.c.position)
_STEPS = select(steps).where(steps.c.run_id == bindparam("run_id")).order_by(steps.c.step_id, steps.c.item)
_spend = attempts.c.input_tokens + attempts.c.output_tokens + attempts.c.cost_micros + attempts.c.unpriced_calls
_OPEN_OR_PAID_ATTEMPTS = select(attempts).where(
    attempts.c.run_id == bindparam("run_id"), attempts.c.finished_at.is_(None) | (_spend > 0)
)
_SIGNALS = (
    select(signals)
    .where(signals.c.root_id == bindparam("root_id"), signals.c.number > bindparam("after"))
    .order_by(signals.c.number)
)
_WITH_MAIL = select(runs.c.id).where(runs.c.owner == bindparam("me"), runs.c.signals_sent > runs.c.signals_read)
_CLAIM = (
    update(runs)
    .where(runs.c.id == bindparam("run_id"), runs.c.status == bindparam("was"))
    .where(runs.c.owner.is_not_distinct_from(bindparam("was_owner")))
    .values(owner=bindparam("me"))
)


class SqlRunStore:
    def __init__(self, database: Database, graphs: GraphCache) -> None:
        self._database = database
        self._graphs = graphs

    async def commit(self, commit: Commit) -> bool:
        for graph in commit.graphs:
            self._graphs.remember(graph)
        return await self._database.write_item(write_commits, commit)

    async def find(self, run_id: str) -> RunRecord | None:
        return await self._database.read(partial(find_run, run_id=run_id))

    async def why_queued(self, run_id: str, line: Line) -> str | None:
        return await self._database.read(partial(why_queued, run_id=run_id, line=line))

    async def ahead_in(self, line_id: str) -> tuple[list[RunRecord], list[RunRecord]]:
        def query(connection: Connection) -> tuple[list[RunRecord], list[RunRecord]]:
            in_order = select(runs).order_by(runs.c.id)
            holders, replaced = (
                [rows.run_from(row, None) for row in connection.execute(in_order.where(runs.c.id.in_(ids)))]
                for ids in heads_of(connection, line_id)
            )
            return holders, replaced

        return await self._database.read(query)

    async def claim(self, run: RunRecord, owner: str) -> bool:
        values = {"run_id": run.id, "was": run.status.value, "was_owner": run.owner, "me": owner}

        def claim(connection: Connection) -> bool:
            if (
                run.owner is not None
                and run.owner != owner
                and self._database.connector.is_present(connection, run.owner)
            ):
                return False
            return connection.execute(_CLAIM, values).rowcount == 1

        return await self._database.write(claim)

    async def load(self, root_id: str) -> list[StoredRun]:
        def query(connection: Connection) -> list[StoredRun]:
            found = [
                *connection.execute(_RUN, {"run_id": root_id}),
                *connection.execute(_OPEN_CHILDREN, {"root_id": root_id}),
            ]
            return [self._stored(connection, rows.run_from(row, row.payload)) for row in found]

        return await self._database.read(query)

    async def send(self, signal: Signal) -> bool:
        return await self._database.write(partial(add_signal, signal=signal))

    async def signals(self, root_id: str, after: int) -> list[Signal]:
        return await self._database.read(partial(signals_after, root_id=root_id, after=after))

    async def with_unread_signals(self, owner: str) -> Sequence[str]:
        return await self._database.read(lambda connection: connection.scalars(_WITH_MAIL, {"me": owner}).all())

    def _stored(self, connection: Connection, run: RunRecord) -> StoredRun:
        graph = self._graphs.load(connection, run.definition_digest)
        return StoredRun(run, graph, list(step_records(connection, run.id).values()))


def find_run(connection: Connection, run_id: str) -> RunRecord | None:
    row = connection.execute(_RUN, {"run_id": run_id}).first()
    return None if row is None else rows.run_from(row, row.payload)


def find_bare_run(connection: Connection, run_id: str) -> RunRecord | None:
    """Without its payload."""
    row = connection.execute(BARE_RUN, {"run_id": run_id}).first()
    return None if row is None else rows.run_from(row, None)


def signals_after(connection: Connection, root_id: str, after: int) -> list[Signal]:
    found = connection.execute(_SIGNALS, {"root_id": root_id, "after": after})
    return [Signal(r.run_id, r.kind, r.sent_at, r.event, json.loads(r.payload), r.number) for r in found]


def step_records(connection: Connection, run_id: str) -> dict[StepKey, StepRecord]:
    records = {record.key: record for record in map(rows.step_from, connection.execute(_STEPS, {"run_id": run_id}))}
    return add_attempts(connection, run_id, records)


def add_attempts(connection: Connection, run_id: str, records: dict[StepKey, StepRecord]) -> dict[StepKey, StepRecord]:
    """Gives each record its usage and its open attempt."""
    for attempt in map(rows.attempt_from, connection.execute(_OPEN_OR_PAID_ATTEMPTS, {"run_id": run_id})):
        records[attempt.key].usage += attempt.usage
        if attempt.finished_at is None:
            records[attempt.key].attempt = attempt
    return records
