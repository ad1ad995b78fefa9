"""Reads where a run has come from and where it is held up, without its outputs."""

import json
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from stepwell.core.graph import Graph
from stepwell.core.records import RunRecord, StepKey, StepRecord
from stepwell.core.statuses import AttemptStatus, Status
from stepwell.core.values import Json
from stepwell.store import rows
from stepwell.store.admission import heads_of
from stepwell.store.database import Database
from stepwell.store.graphs import GraphCache
from stepwell.store.runs import find_bare_run
from stepwell.store.schema.admission import event_waits, places
from stepwell.store.schema.cluster import calls
from stepwell.store.schema.runs import WHOLE_STEP, attempts, steps, template_versions, templates
from stepwell.store.schema.tickets import ticket_waits

_is_last_attempt = (
    (attempts.c.run_id == steps.c.run_id)
    & (attempts.c.step_id == steps.c.step_id)
    & (attempts.c.item == steps.c.item)
    & (attempts.c.number == steps.c.attempts)
)


class Sample(NamedTuple):
    """One of the first items of a step that have its status, or the step itself."""

    record: StepRecord
    was_interrupted: bool
    others: int
    """On the last of them, how many were left out."""


class SqlStandstills:
    def __init__(self, database: Database, graphs: GraphCache) -> None:
        self._database = database
        self._graphs = graphs

    async def bare_run(self, run_id: str) -> tuple[RunRecord, Graph] | None:
        def query(connection: Connection) -> tuple[RunRecord, Graph] | None:
            run = find_bare_run(connection, run_id)
            return None if run is None else (run, self._graphs.load(connection, run.definition_digest))

        return await self._database.read(query)

    async def samples(self, run_id: str, gate_ids: Collection[str], route: str, most_items: int) -> list[Sample]:
        """Of what has begun and does not stand, and of the gates that took that route."""
        is_open = ~steps.c.live & steps.c.status.not_in([Status.COMPLETED.value, Status.SKIPPED.value])
        has_begun = (steps.c.attempts > 0) | steps.c.reason.is_not(None) | steps.c.error.is_not(None)
        took_route = steps.c.step_id.in_(gate_ids) & (steps.c.route == route) & (steps.c.item == WHOLE_STEP)
        wanted = (steps.c.run_id == run_id) & ((is_open & has_begun) | took_route)
        return await self._database.read(lambda connection: list(_samples(connection, wanted, most_items)))

    async def output(self, run_id: str, key: StepKey) -> Json:
        query = select(steps.c.output).where(*rows.of_step(steps, run_id, key))
        return json.loads(await self._database.read(lambda connection: connection.scalar(query)) or "null")

    async def awaited_event(self, run_id: str, key: StepKey) -> tuple[str, dict[str, Json]] | None:
        """Its type and its match."""
        query = select(event_waits.c.event_type, event_waits.c.condition).limit(1)
        query = query.where(*rows.of_step(event_waits, run_id, key))
        row = await self._database.read(lambda connection: connection.execute(query).first())
        return None if row is None else (row.event_type, json.loads(row.condition))

    async def awaited_tickets(self, run_id: str, event: str, most: int) -> list[int]:
        query = select(ticket_waits.c.ticket).filter_by(run_id=run_id, event=event).order_by("ticket").limit(most)
        return await self._database.read(lambda connection: list(connection.scalars(query)))

    async def awaited_queue(self, run: RunRecord, key: StepKey) -> str | None:
        """Of a step that is on offer, and that no worker has begun."""
        query = select(calls.c.queue).filter_by(root_id=run.root_id, worker=None)
        query = query.where(*rows.of_step(calls, run.id, key))
        row = await self._database.read(lambda connection: connection.execute(query).first())
        return None if row is None else row.queue

    async def ahead_of(self, run_id: str) -> tuple[list[str], int] | None:
        """For a queued run: the runs that hold a place, and how many more are queued before it."""

        def query(connection: Connection) -> tuple[list[str], int] | None:
            place = connection.execute(select(places).filter_by(run_id=run_id, is_admitted=False)).first()
            if place is None:
                return None
            is_before = (places.c.line == place.line) & ~places.c.is_admitted & (places.c.position < place.position)
            return list(heads_of(connection, place.line)[0]), connection.scalar(
                select(func.count()).where(is_before)
            ) or 0

        return await self._database.read(query)

    async def stored_version(self, run: RunRecord) -> tuple[int | None, bool]:
        """The current version of the template with the run's id, and whether the run is of one of its versions."""
        current = select(templates.c.version).filter_by(id=run.template_id)
        same = select(template_versions.c.version).filter_by(
            template_id=run.template_id, version=run.template_version, definition_digest=run.definition_digest
        )
        return await self._database.read(lambda c: (c.scalar(current), c.scalar(same) is not None))


def _samples(connection: Connection, wanted: ColumnElement[bool], most_items: int) -> Iterator[Sample]:
    alike = (steps.c.step_id, steps.c.status, steps.c.item == WHOLE_STEP)
    place = func.row_number().over(partition_by=alike, order_by=steps.c.item).label("place")
    total = func.count().over(partition_by=alike).label("total")
    ranked = (
        select(*rows.BARE_STEP, attempts.c.status.label("last_attempt"), place, total)
        .outerjoin_from(steps, attempts, _is_last_attempt)
        .where(wanted)
        .subquery()
    )
    first = select(ranked).where(ranked.c.place <= most_items).order_by(ranked.c.step_id, ranked.c.status, "item")
    for *row, last_attempt, rank, count in connection.execute(first):
        others = count - rank if rank == most_items else 0
        yield Sample(rows.step_from(row), last_attempt == AttemptStatus.INTERRUPTED.value, others)
