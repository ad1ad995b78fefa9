"""The root runs that have to do with a ticket or a space."""

from sqlalchemy import ColumnElement, select

from stepwell.core.records import RunRecord
from stepwell.store import rows
from stepwell.store.database import Database
from stepwell.store.schema.runs import runs
from stepwell.store.schema.spaces import messages, spaces
from stepwell.store.schema.tickets import ticket_waits

_member = runs.alias("member")


class SqlRelatedRuns:
    """Each list is newest first, without payloads. `before` is a run's time and id."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def awaiting(self, ticket: int, limit: int, before: tuple[int, str] | None) -> list[RunRecord]:
        waits = _member.c.id.in_(select(ticket_waits.c.run_id).filter_by(ticket=ticket))
        return await self._roots(waits & _member.c.finished_at.is_(None), limit, before)

    async def in_space(self, space_id: str, limit: int, before: tuple[int, str] | None) -> list[RunRecord]:
        """The one that opened it, and those that wrote in it."""
        ids = (
            select(spaces.c.run_id).filter_by(id=space_id).union(select(messages.c.run_id).filter_by(space_id=space_id))
        )
        return await self._roots(_member.c.id.in_(ids), limit, before)

    async def _roots(
        self, is_member: ColumnElement[bool], limit: int, before: tuple[int, str] | None
    ) -> list[RunRecord]:
        created_at = runs.c.created_at
        query = select(runs).where(runs.c.id.in_(select(_member.c.root_id).where(is_member)))
        if before is not None:
            query = query.where((created_at < before[0]) | (created_at == before[0]) & (runs.c.id < before[1]))
        query = query.order_by(created_at.desc(), runs.c.id.desc()).limit(limit)
        return await self._database.read(lambda c: [rows.run_from(row, None) for row in c.execute(query)])
