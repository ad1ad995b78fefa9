"""What a server has to do next. Each question is answered from an index, however much is stored."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, exists, func, select

from stepwell.core.statuses import Status
from stepwell.store.database import Database
from stepwell.store.schema.runs import runs, steps
from stepwell.store.schema.triggers import events, triggers

_unowned = runs.c.owner.is_(None)
_has_mail = runs.c.signals_sent > runs.c.signals_read
_is_root = runs.c.parent_id.is_(None)

_AGENDA = select(
    select(func.min(triggers.c.next_fire_at)).where(triggers.c.next_fire_at.is_not(None)).scalar_subquery(),
    exists().where(events.c.handled_at.is_(None)),
    select(func.min(runs.c.wake_at)).where(_unowned, runs.c.wake_at.is_not(None)).scalar_subquery(),
    exists().where(_unowned, _has_mail),
)
_DUE = select(runs.c.id).where(_unowned, runs.c.wake_at <= bindparam("now")).order_by(runs.c.wake_at)
_WITH_MAIL = select(runs.c.id).where(_unowned, _has_mail)
_OWNED = select(runs.c.id, runs.c.owner).where(runs.c.owner.is_not(None), runs.c.finished_at.is_(None))
# In a suspended run, only a step without a body has a reason and is not itself suspended.
_lacks_a_body = exists().where(
    steps.c.run_id == runs.c.id,
    steps.c.status.in_([Status.PENDING.value, Status.RUNNING.value]),
    steps.c.reason.is_not(None),
)
_BLOCKED = select(runs.c.root_id).where(runs.c.status == Status.SUSPENDED.value, _lacks_a_body).distinct()
_COUNTS = select(runs.c.status, func.count()).where(_is_root).group_by(runs.c.status)


class Agenda(NamedTuple):
    next_slot: int | None
    has_events: bool
    next_wake: int | None
    has_mail: bool


class SqlAgenda:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def current(self) -> Agenda:
        return await self._database.peek(lambda connection: Agenda(*connection.execute(_AGENDA).one()))

    async def runs_to_wake(self, now: int, limit: int) -> Collection[str]:
        def query(connection: Connection) -> Collection[str]:
            due = connection.scalars(_DUE.limit(limit), {"now": now})
            return dict.fromkeys([*connection.scalars(_WITH_MAIL.limit(limit)), *due])

        return await self._database.read(query)

    async def owners(self) -> dict[str, str]:
        """Of every unfinished run that has one."""
        return await self._database.read(owners_of_runs)

    async def runs_without_a_body(self) -> Collection[str]:
        return await self._database.read(lambda connection: connection.scalars(_BLOCKED).all())

    async def run_counts(self) -> dict[str, int]:
        return await self._database.read(lambda connection: {row[0]: row[1] for row in connection.execute(_COUNTS)})


def owners_of_runs(connection: Connection) -> dict[str, str]:
    return {row.id: row.owner for row in connection.execute(_OWNED)}
