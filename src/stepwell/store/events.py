"""Domain events."""

import json
import secrets
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, select

from stepwell.core.durations import as_datetime, as_epoch_ms
from stepwell.core.values import Json, encode
from stepwell.domain.tickets import Ticket
from stepwell.domain.triggers import DomainEvent, Outcome
from stepwell.domain.waits import EventWait
from stepwell.store.database import Database
from stepwell.store.event_waits import listen, use_up, wake_listeners
from stepwell.store.schema.runs import runs
from stepwell.store.schema.triggers import events, firings, workspace


class SqlEvents:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def publish(self, event_type: str, payload: dict[str, Json], cause: str | None, now: int) -> DomainEvent:
        return await self._database.write(
            partial(publish, event_type=event_type, payload=payload, cause=cause, now=now)
        )

    async def listen(self, wait: EventWait, now: int) -> None:
        await self._database.write(partial(listen, wait=wait, now=now))

    async def use_up(self, wait: EventWait, event_id: int) -> None:
        await self._database.write(partial(use_up, wait=wait, event_id=event_id))

    async def unhandled(self, limit: int) -> list[DomainEvent]:
        """Oldest first."""
        query = select(events).where(events.c.handled_at.is_(None)).order_by(events.c.id).limit(limit)
        return await self._database.read(lambda connection: [_event(row) for row in connection.execute(query)])

    async def newest(self, *, limit: int, before: int | None) -> list[DomainEvent]:
        query = select(events).order_by(events.c.id.desc()).limit(limit)
        query = query if before is None else query.where(events.c.id < before)
        return await self._database.read(lambda connection: [_event(row) for row in connection.execute(query)])

    async def of_ticket(self, ticket: Ticket, *, limit: int, after: int) -> list[DomainEvent]:
        """Its assignments and changes of status, oldest first. Only the events of its own lifetime are searched."""
        query = select(events).where(
            events.c.event_type.in_(["TicketAssigned", "TicketStatusChanged"]),
            events.c.published_at.between(as_epoch_ms(ticket.created_at), as_epoch_ms(ticket.updated_at)),
            events.c.payload.startswith(f'{{"ticket_id":"{ticket.id}",'),
            events.c.id + 0 > after,  # The sum keeps the search off the primary key, which would walk every event.
        )
        query = query.order_by(events.c.id + 0).limit(limit)
        return await self._database.read(lambda connection: [_event(row) for row in connection.execute(query)])


def publish(
    connection: Connection, event_type: str, payload: dict[str, Json], cause: str | None, now: int
) -> DomainEvent:
    """Part of the caller's transaction. `cause` is the run from within which the event comes, if any."""
    payload = payload | {"workspace_id": workspace_id(connection)}
    depth = _chain_depth_below(connection, cause) if cause else 0
    values = {"event_type": event_type, "payload": encode(payload), "chain_depth": depth, "published_at": now}
    added = connection.execute(events.insert(), values).inserted_primary_key
    assert added is not None
    wake_listeners(connection, added[0], event_type, payload, now)
    return DomainEvent(added[0], event_type, payload, depth, as_datetime(now))


def workspace_id(connection: Connection) -> str:
    known: str | None = connection.scalar(select(workspace.c.id))
    if known is None:
        known = secrets.token_hex(8)
        connection.execute(workspace.insert(), {"only_row": 1, "id": known})
    return known


def _chain_depth_below(connection: Connection, run_id: str) -> int:
    root_id = connection.scalar(select(runs.c.root_id).filter_by(id=run_id))
    if root_id is None:
        return 0
    started_it = select(firings.c.chain_depth).filter_by(run_id=root_id, outcome=Outcome.STARTED.value)
    return (connection.scalar(started_it) or 0) + 1


def _event(row: Row[Any]) -> DomainEvent:
    handled_at = None if row.handled_at is None else as_datetime(row.handled_at)
    payload = json.loads(row.payload)
    return DomainEvent(row.id, row.event_type, payload, row.chain_depth, as_datetime(row.published_at), handled_at)
