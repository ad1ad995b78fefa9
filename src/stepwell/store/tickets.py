"""Tickets. A change, its domain events and the wake-ups that follow from it are one transaction."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, Select, bindparam, select, update

from stepwell.core.durations import as_datetime
from stepwell.core.records import RunRecord
from stepwell.core.values import encode
from stepwell.domain.ticket_changes import Occasion, TicketChange, events_of, no_such_ticket
from stepwell.domain.tickets import Ticket, TicketDraft, TicketOutcome, TicketStatus, ticket_id
from stepwell.store.database import Database
from stepwell.store.events import publish
from stepwell.store.schema.tickets import tickets
from stepwell.store.statements import numbered_insert
from stepwell.store.ticket_waits import add_waits, wake_waiters

_NUMBERS_PER_STATEMENT = 500

_is_named = tickets.c.number.in_(bindparam("numbers", expanding=True))
_WHOLE = select(tickets).where(tickets.c.number == bindparam("wanted"))
_WHOLE_LOCKED = _WHOLE.with_for_update()
_BY_KEY = select(tickets).where(tickets.c.idempotency_key == bindparam("key"))
_STATUSES = select(tickets.c.number, tickets.c.status).where(_is_named).order_by(tickets.c.number)
_STATUSES_LOCKED = _STATUSES.with_for_update()
_OUTCOMES = _STATUSES.add_columns(tickets.c.result)
_ADD = numbered_insert(tickets).returning(tickets)
_CHANGE = update(tickets).where(tickets.c.number == bindparam("wanted"))


class SqlTickets:
    """Tickets are named by their numbers here. An unknown one raises `NotFoundError`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(self, draft: TicketDraft, parent: int | None, key: str | None, occasion: Occasion) -> Ticket:
        return await self._database.write(lambda connection: add_ticket(connection, draft, parent, key, occasion))

    async def change(self, number: int, change: TicketChange, occasion: Occasion) -> tuple[Ticket, list[RunRecord]]:
        """Gives the ticket as it now is, and the root of each run that its end has woken."""
        return await self._database.write(lambda connection: change_ticket(connection, number, change, occasion))

    async def watch(self, numbers: Sequence[int], run_id: str, event: str) -> list[int]:
        """Looking and enlisting are one transaction, so each ticket either has ended or will find the wait."""

        def enlist(connection: Connection) -> list[int]:
            found = _each(connection, _STATUSES_LOCKED, numbers)
            unended = [number for number, row in found.items() if not TicketStatus(row.status).has_ended]
            add_waits(connection, unended, run_id, event)
            return unended

        return await self._database.write(enlist)

    async def outcomes(self, numbers: Sequence[int]) -> list[TicketOutcome]:
        def query(connection: Connection) -> list[TicketOutcome]:
            by_number = {
                number: TicketOutcome(ticket_id(number), TicketStatus(row.status), json.loads(row.result))
                for number, row in _each(connection, _OUTCOMES, numbers).items()
            }
            return [by_number[number] for number in numbers]

        return await self._database.read(query)

    async def get(self, number: int) -> Ticket:
        return await self._database.read(lambda connection: _one(connection, _WHOLE, number))

    async def newest(
        self,
        *,
        limit: int,
        before: int | None,
        statuses: Collection[TicketStatus],
        assignee: str | None,
        parent: int | None,
    ) -> list[Ticket]:
        wanted = {name: value for name, value in (("assignee", assignee), ("parent", parent)) if value is not None}
        query = select(tickets).filter_by(**wanted).order_by(tickets.c.number.desc()).limit(limit)
        if before is not None:
            query = query.where(tickets.c.number < before)
        if statuses:
            query = query.where(tickets.c.status.in_(sorted({status.value for status in statuses})))
        return await self._database.read(lambda connection: [_ticket(row) for row in connection.execute(query)])


def add_ticket(
    connection: Connection, draft: TicketDraft, parent: int | None, key: str | None, occasion: Occasion
) -> Ticket:
    if key is not None and (earlier := connection.execute(_BY_KEY, {"key": key}).first()):
        return _ticket(earlier)
    if parent is not None:
        _each(connection, _STATUSES, [parent])
    values = {"title": draft.title, "body": draft.body, "assignee": draft.assignee, "status": draft.status.value}
    origin = {"origin": "pipeline" if occasion.cause else "manual", "run_id": occasion.cause}
    rest = {"parent": parent, "idempotency_key": key, "result": encode(None)}
    times = {"created_at": occasion.now, "updated_at": occasion.now}
    ticket = _ticket(connection.execute(_ADD, {**values, **origin, **rest, **times}).one())
    _publish(connection, None, ticket, occasion)
    return ticket


def change_ticket(
    connection: Connection, number: int, change: TicketChange, occasion: Occasion
) -> tuple[Ticket, list[RunRecord]]:
    before = _one(connection, _WHOLE_LOCKED, number)
    after = change.applied_to(before)
    if after is before:
        return before, []
    texts = {"title": after.title, "body": after.body, "assignee": after.assignee}
    progress = {"status": after.status.value, "result": encode(after.result), "updated_at": occasion.now}
    connection.execute(_CHANGE, {"wanted": number, **texts, **progress})
    _publish(connection, before, after, occasion)
    woken = wake_waiters(connection, number, occasion.now) if after.status.has_ended else []
    return replace(after, updated_at=as_datetime(occasion.now)), woken


def has_ended(connection: Connection, number: int) -> bool:
    """Locks the ticket, so the answer holds for the rest of the transaction."""
    return TicketStatus(_each(connection, _STATUSES_LOCKED, [number])[number].status).has_ended


def _publish(connection: Connection, before: Ticket | None, after: Ticket, occasion: Occasion) -> None:
    for event_type, payload in events_of(before, after, occasion.tickets_url):
        publish(connection, event_type, payload, occasion.cause, occasion.now)


def _one(connection: Connection, query: Select[Any], number: int) -> Ticket:
    row = connection.execute(query, {"wanted": number}).first()
    if row is None:
        raise no_such_ticket(ticket_id(number))
    return _ticket(row)


def _each(connection: Connection, query: Select[Any], numbers: Sequence[int]) -> dict[int, Row[Any]]:
    wanted = sorted(set(numbers))
    found = {
        row.number: row
        for start in range(0, len(wanted), _NUMBERS_PER_STATEMENT)
        for row in connection.execute(query, {"numbers": wanted[start : start + _NUMBERS_PER_STATEMENT]})
    }
    if unknown := [number for number in wanted if number not in found]:
        raise no_such_ticket(ticket_id(unknown[0]), len(unknown) - 1)
    return found


def _ticket(row: Row[Any]) -> Ticket:
    return Ticket(
        id=ticket_id(row.number),
        title=row.title,
        body=row.body,
        status=TicketStatus(row.status),
        assignee=row.assignee,
        parent=None if row.parent is None else ticket_id(row.parent),
        origin=row.origin,
        run_id=row.run_id,
        result=json.loads(row.result),
        created_at=as_datetime(row.created_at),
        updated_at=as_datetime(row.updated_at),
    )
