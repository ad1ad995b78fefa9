"""Spend by day, template and account."""

from collections.abc import Iterable
from dataclasses import astuple

from sqlalchemy import Connection, Dialect, func, select
from sqlalchemy.sql.dml import Insert

from stepwell.core.usage import Charge, Usage
from stepwell.domain.budgets import DAY_MS
from stepwell.store.database import Database
from stepwell.store.schema.money import spend
from stepwell.store.statements import Prepared, native_insert


def _adding(dialect: Dialect) -> Insert:
    statement = native_insert(dialect, spend)
    sums = {each.name: each + statement.excluded[each.name] for each in spend.columns if not each.primary_key}
    adding: Insert = statement.on_conflict_do_update(index_elements=list(spend.primary_key), set_=sums)
    return adding


_ADD = Prepared(_adding, spend.columns.keys())


class SqlSpend:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def between(self, first_day: int, last_day: int) -> list[tuple[int, str, str, Usage]]:
        """Each day, template and account that has spent anything."""
        query = select(spend).where(spend.c.day.between(first_day, last_day)).order_by(*spend.primary_key)
        found = await self._database.read(lambda connection: connection.execute(query).all())
        return [(row.day, row.template_id, row.account, Usage(*row[3:])) for row in found]


def add_charges(connection: Connection, charges: Iterable[tuple[str, Charge]]) -> None:
    """Each with its template. Part of the commit that adds them to their runs, so the two never differ."""
    rows = [(each.at // DAY_MS, template_id, each.account, *astuple(each.usage)) for template_id, each in charges]
    _ADD.run(connection, rows)


def spent_on(connection: Connection, day: int) -> int:
    return int(connection.scalar(select(func.sum(spend.c.cost_micros)).where(spend.c.day == day)) or 0)
