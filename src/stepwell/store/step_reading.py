"""Reads the parts of a run that one step needs, and no others."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Connection, Select, Table, func, select

from stepwell.core.graph import Graph
from stepwell.core.records import AttemptRecord, RunRecord, StepKey, StepRecord
from stepwell.core.statuses import Status
from stepwell.core.usage import Usage
from stepwell.store import rows
from stepwell.store.database import Database
from stepwell.store.graphs import GraphCache
from stepwell.store.runs import find_bare_run, find_run
from stepwell.store.schema.runs import WHOLE_STEP, attempts, steps

ResultT = TypeVar("ResultT")

GLIMPSED_CHARACTERS = 200

_SPEND = [
    func.coalesce(func.sum(attempts.c[name]), 0)
    for name in ("input_tokens", "output_tokens", "cost_micros", "unpriced_calls")
]


class Glimpse(NamedTuple):
    record: StepRecord
    """Without its output."""
    output_start: str | None
    """The first characters of its output's JSON."""


class SqlStepReading:
    def __init__(self, database: Database, graphs: GraphCache) -> None:
        self._database = database
        self._graphs = graphs

    async def look(self, read: "Callable[[Snapshot], ResultT]") -> ResultT:
        """`read` runs in a thread, and may ask for more as it learns what it needs."""
        return await self._database.read(lambda connection: read(Snapshot(connection, self._graphs)))


class Snapshot:
    """The store at one moment."""

    def __init__(self, connection: Connection, graphs: GraphCache) -> None:
        self.connection = connection
        self._graphs = graphs

    def run(self, run_id: str, *, with_payload: bool = False) -> RunRecord | None:
        return find_run(self.connection, run_id) if with_payload else find_bare_run(self.connection, run_id)

    def graph(self, run: RunRecord) -> Graph:
        return self._graphs.load(self.connection, run.definition_digest)

    def record(self, run_id: str, key: StepKey, *, with_output: bool = False) -> StepRecord | None:
        query = select(steps) if with_output else select(*rows.BARE_STEP)
        row = self.connection.execute(query.where(*rows.of_step(steps, run_id, key))).first()
        return None if row is None else rows.step_from(row)

    def items(self, run_id: str, step_id: str) -> list[StepRecord]:
        """All of them, with their outputs."""
        query = select(steps).where(*_items_of(run_id, step_id)).order_by(steps.c.item)
        return list(map(rows.step_from, self.connection.execute(query)))

    def whole_steps(self, run_id: str) -> dict[str, tuple[StepRecord, bool]]:
        """Each without its output, and whether it has one."""
        query = select(*rows.BARE_STEP, steps.c.output.is_not(None)).where(
            steps.c.run_id == run_id, steps.c.item == WHOLE_STEP
        )
        return {row.step_id: (rows.step_from(row[:-1]), bool(row[-1])) for row in self.connection.execute(query)}

    def item_counts(self, run_id: str, step_id: str) -> dict[Status, int]:
        query = select(steps.c.status, func.count()).where(*_items_of(run_id, step_id)).group_by(steps.c.status)
        return {Status(status): count for status, count in self.connection.execute(query)}

    def indexes(self, run_id: str, step_id: str, statuses: Collection[Status]) -> list[int]:
        """Of the items that are stored with one of those statuses, in order."""
        is_wanted = steps.c.status.in_([status.value for status in statuses])
        query = select(steps.c.item).where(*_items_of(run_id, step_id), is_wanted).order_by(steps.c.item)
        return list(self.connection.scalars(query))

    def glimpses_of_items(self, run_id: str, step_id: str, indexes: Collection[int]) -> dict[StepKey, Glimpse]:
        def among(table: Table) -> list[ColumnElement[bool]]:
            return [table.c.run_id == run_id, table.c.step_id == step_id, table.c.item.in_(indexes)]

        found = self._glimpses(*among(steps))
        for index, *spend in self._grouped(select(attempts.c.item, *_SPEND).where(*among(attempts))):
            found[step_id, index].record.usage = Usage(*map(int, spend))
        return found

    def glimpses_of_steps(self, run_id: str, step_ids: Collection[str]) -> dict[StepKey, Glimpse]:
        """Each counts its items' attempts and usage."""

        def among(table: Table) -> list[ColumnElement[bool]]:
            return [table.c.run_id == run_id, table.c.step_id.in_(step_ids)]

        found = self._glimpses(*among(steps), steps.c.item == WHOLE_STEP)
        for step_id, tries in self._grouped(select(steps.c.step_id, func.sum(steps.c.attempts)).where(*among(steps))):
            found[step_id, None].record.attempts = tries
        for step_id, *spend in self._grouped(select(attempts.c.step_id, *_SPEND).where(*among(attempts))):
            found[step_id, None].record.usage = Usage(*map(int, spend))
        return found

    def attempts(self, run_id: str, key: StepKey, *, after: int, most: int) -> list[AttemptRecord]:
        query = select(attempts).where(*rows.of_step(attempts, run_id, key), attempts.c.number > after)
        return list(map(rows.attempt_from, self.connection.execute(query.order_by(attempts.c.number).limit(most))))

    def _glimpses(self, *conditions: ColumnElement[bool]) -> dict[StepKey, Glimpse]:
        query = select(*rows.BARE_STEP, func.substr(steps.c.output, 1, GLIMPSED_CHARACTERS)).where(*conditions)
        found = (Glimpse(rows.step_from(row[:-1]), row[-1]) for row in self.connection.execute(query))
        return {each.record.key: each for each in found}

    def _grouped(self, query: Select[*tuple[Any, ...]]) -> list[Any]:
        """By its first column."""
        return list(self.connection.execute(query.group_by(query.selected_columns[0])))


def _items_of(run_id: str, step_id: str) -> list[ColumnElement[bool]]:
    return [steps.c.run_id == run_id, steps.c.step_id == step_id, steps.c.item > WHOLE_STEP]
