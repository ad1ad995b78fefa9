"""Reads runs for people: lists, prefixes of ids, and one run in full."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, bindparam, case, func, null, select

from stepwell.core.forks.past import Past
from stepwell.core.records import AttemptRecord, RunRecord, StepKey, StepRecord
from stepwell.core.statuses import OPEN, Status
from stepwell.core.usage import Usage
from stepwell.domain.history import RunHistory
from stepwell.domain.periods import ALL_TIME, Period
from stepwell.store import rows
from stepwell.store.database import Database
from stepwell.store.graphs import GraphCache
from stepwell.store.runs import BARE_RUN, WITH_PAYLOAD, add_attempts, find_bare_run, find_run, step_records
from stepwell.store.schema.runs import WHOLE_STEP, attempts, runs, steps

_ATTEMPTS = select(attempts).where(attempts.c.run_id == bindparam("run_id")).order_by(*attempts.primary_key)

_PAGE_PAYLOAD_BYTES = 8 * 1024 * 1024
_SPEND = ("input_tokens", "output_tokens", "cost_micros", "unpriced_calls")

_is_root = runs.c.parent_id.is_(None)
_RUN = WITH_PAYLOAD.where(runs.c.id == bindparam("run_id"))
_RUN_WITHOUT_PAYLOAD = BARE_RUN.add_columns(null().label("payload"))
_BARE_STEPS = select(*rows.BARE_STEP).where(steps.c.run_id == bindparam("run_id"))
_WHOLE_STEPS = _BARE_STEPS.where(steps.c.item == WHOLE_STEP).order_by(steps.c.step_id)
_ITEMS = (
    _BARE_STEPS.where(steps.c.step_id == bindparam("step"), steps.c.item >= bindparam("first"))
    .order_by(steps.c.item)
    .limit(bindparam("most"))
)
_has_ended = case((steps.c.status.in_([status.value for status in OPEN]), 0), else_=1)
_ITEM_TOTALS = (
    select(steps.c.step_id, func.sum(steps.c.attempts), func.sum(_has_ended))
    .where(steps.c.run_id == bindparam("run_id"), steps.c.item != WHOLE_STEP)
    .group_by(steps.c.step_id)
)
_STEP_SPEND = (
    select(attempts.c.step_id, *(func.sum(attempts.c[name]) for name in _SPEND))
    .where(attempts.c.run_id == bindparam("run_id"))
    .group_by(attempts.c.step_id)
)
_MARKED = ("status", "error", "reason", "warnings", "owner", "finished_at", *_SPEND)
_MARKS = select(runs.c.id, runs.c.position, *(runs.c[name] for name in _MARKED))


class Bookmark(NamedTuple):
    """Where a list of runs goes on."""

    position: int
    as_of: int
    """The positions of pruned runs can be given out again. This keeps such newcomers off later pages."""


class Mark(NamedTuple):
    position: int
    digest: int
    """Changes with anything that a list shows of the run."""
    is_owned: bool


class Tally(NamedTuple):
    """A run's outline, in which each step also counts its items' attempts and usage."""

    outline: RunHistory
    ended_items: dict[str, int]


class SqlHistory:
    def __init__(self, database: Database, graphs: GraphCache) -> None:
        self._database = database
        self._graphs = graphs

    async def ids_starting_with(self, prefix: str, most: int) -> list[str]:
        query = select(runs.c.id).where(runs.c.id >= prefix).order_by(runs.c.id).limit(most)
        found = await self._database.read(lambda connection: connection.scalars(query).all())
        return [run_id for run_id in found if run_id.startswith(prefix)]

    async def newest(
        self,
        *,
        limit: int | None,
        statuses: Collection[Status] = (),
        template_id: str | None = None,
        started: Period = ALL_TIME,
    ) -> list[RunRecord]:
        """Root runs, newest first."""
        queries = _newest_first(WITH_PAYLOAD.limit(limit), statuses, template_id, started)
        found = await self._database.read(lambda connection: [row for q in queries for row in connection.execute(q)])
        return [rows.run_from(row, row.payload) for row in sorted(found, key=lambda row: -row.position)[:limit]]

    async def page(
        self,
        *,
        limit: int,
        statuses: Collection[Status],
        template_id: str | None,
        started: Period,
        after: Bookmark | None,
        now: int,
        with_payloads: bool,
    ) -> tuple[list[RunRecord], Bookmark | None]:
        """As `newest`, with the place to go on from. Large payloads make a page shorter."""
        listing = select(runs.c.position, runs.c.id, runs.c.created_at).limit(limit + 1)
        if after is not None:
            listing = listing.where(runs.c.position < after.position, runs.c.created_at <= after.as_of)

        def query(connection: Connection) -> tuple[list[RunRecord], Bookmark | None]:
            queries = _newest_first(listing, statuses, template_id, started)
            listed = sorted((row for q in queries for row in connection.execute(q)), key=lambda row: -row.position)
            found = _first_of(
                connection, [row.id for row in listed[:limit]], _RUN if with_payloads else _RUN_WITHOUT_PAYLOAD
            )
            if len(found) == len(listed):
                return found, None
            as_of = after.as_of if after else max(now, *(row.created_at for row in listed))
            return found, Bookmark(listed[len(found) - 1].position, as_of)

        return await self._database.read(query)

    async def template_ids(self, *, after: str, limit: int) -> list[str]:
        """Of the root runs, each once and in order."""
        name = runs.c.template_id
        query = select(name).distinct().where(_is_root, name > after).order_by(name).limit(limit)
        return await self._database.read(lambda connection: list(connection.scalars(query)))

    async def each(self, run_ids: Collection[str], *, with_payloads: bool = True) -> list[RunRecord]:
        """Those that are still there, in the order given."""
        one = _RUN if with_payloads else _RUN_WITHOUT_PAYLOAD

        def query(connection: Connection) -> list[RunRecord]:
            found = (row for run_id in run_ids for row in connection.execute(one, {"run_id": run_id}))
            return [rows.run_from(row, row.payload) for row in found]

        return await self._database.read(query)

    async def marks_since(self, time: int) -> dict[str, Mark]:
        """Of the root runs that are unfinished, or ended at that time or later. This reads the whole table."""
        return await self._marks(runs.c.finished_at.is_(None) | (runs.c.finished_at >= time))

    async def marks_of_active(self, after_position: int, run_ids: Collection[str]) -> dict[str, Mark]:
        """Of the root runs that are new, that a process has, or that are named. Each is found by an index."""
        is_owned = runs.c.id.in_(select(runs.c.id).where(runs.c.owner.is_not(None)).correlate(None))
        return await self._marks(runs.c.position > after_position, is_owned, runs.c.id.in_(run_ids))

    async def last_position(self) -> int:
        return await self._database.read(lambda c: c.scalar(select(func.max(runs.c.position)))) or 0

    async def spend(self) -> Usage:
        """Of all runs that are stored."""
        query = select(*(func.coalesce(func.sum(runs.c[name]), 0) for name in _SPEND)).where(_is_root)
        return await self._database.read(lambda connection: Usage(*connection.execute(query).one()))

    async def outline(self, run_id: str) -> RunHistory | None:
        """A run without its payload, items, outputs and attempts, for those who ask again and again."""
        return await self._database.read(lambda connection: self._outline(connection, run_id))

    async def items(self, run_id: str, step_id: str, *, first: int, most: int) -> list[StepRecord]:
        """In order, without their outputs."""
        values = {"run_id": run_id, "step": step_id, "first": first, "most": most}
        return await self._database.read(lambda c: [rows.step_from(row) for row in c.execute(_ITEMS, values)])

    async def tally(self, run_id: str) -> Tally | None:
        """The database does the sums, so no item is loaded."""

        def query(connection: Connection) -> Tally | None:
            outline = self._outline(connection, run_id)
            if outline is None:
                return None
            ended_items = {}
            for step_id, tries, ended in connection.execute(_ITEM_TOTALS, {"run_id": run_id}):
                outline.records[step_id, None].attempts += tries
                ended_items[step_id] = ended
            if outline.run.usage != Usage():
                for step_id, *spend in connection.execute(_STEP_SPEND, {"run_id": run_id}):
                    outline.records[step_id, None].usage = Usage(*spend)
            return Tally(outline, ended_items)

        return await self._database.read(query)

    async def whole(self, run_id: str, *, with_attempts: bool) -> RunHistory | None:
        def query(connection: Connection) -> RunHistory | None:
            run = find_run(connection, run_id)
            if run is None:
                return None
            graph = self._graphs.load(connection, run.definition_digest)
            by_key = _attempts_by_key(connection, run_id) if with_attempts else None
            return RunHistory(run, graph, step_records(connection, run_id), by_key)

        return await self._database.read(query)

    async def tree(self, run_id: str) -> Past | None:
        """With all its child runs, as they are at one moment."""
        return await self._database.read(lambda connection: self._tree(connection, run_id))

    def _tree(self, connection: Connection, run_id: str) -> Past | None:
        run = find_run(connection, run_id)
        if run is None:
            return None
        graph, records = self._graphs.load(connection, run.definition_digest), step_records(connection, run_id)
        past = Past(run, graph, records, _attempts_by_key(connection, run_id))
        for key, record in records.items():
            if record.child_run_id and (child := self._tree(connection, record.child_run_id)):
                past.children[key] = child
        return past

    def _outline(self, connection: Connection, run_id: str) -> RunHistory | None:
        run = find_bare_run(connection, run_id)
        if run is None:
            return None
        whole_steps = connection.execute(_WHOLE_STEPS, {"run_id": run_id})
        records = {record.key: record for record in map(rows.step_from, whole_steps)}
        return RunHistory(run, self._graphs.load(connection, run.definition_digest), records)

    async def _marks(self, *alternatives: ColumnElement[bool]) -> dict[str, Mark]:
        def query(connection: Connection) -> dict[str, Mark]:
            found = (row for each in alternatives for row in connection.execute(_MARKS.where(each, _is_root)))
            return {row.id: Mark(row.position, hash(tuple(row)), row.owner is not None) for row in found}

        return await self._database.read(query)


def bare_records(connection: Connection, run_id: str) -> list[StepRecord]:
    """Every step and item with its usage, and without its values."""
    records = {each.key: each for each in map(rows.step_from, connection.execute(_BARE_STEPS, {"run_id": run_id}))}
    return list(add_attempts(connection, run_id, records).values())


def _newest_first(
    query: Select[Any], statuses: Collection[Status], template_id: str | None, started: Period
) -> list[Select[Any]]:
    query = query.where(_is_root).order_by(runs.c.position.desc())
    if template_id is not None:
        query = query.where(runs.c.template_id == template_id)
    if started.first is not None:
        query = query.where(runs.c.created_at >= started.first)
    if started.last is not None:
        query = query.where(runs.c.created_at <= started.last)
    # One query for each status lets each walk its index in order and stop at the limit.
    return [query.where(runs.c.status == status.value) for status in set(statuses)] or [query]


def _first_of(connection: Connection, run_ids: list[str], one: Select[Any]) -> list[RunRecord]:
    found, size = [], 0
    for run_id in run_ids:
        row = connection.execute(one, {"run_id": run_id}).one()
        found.append(rows.run_from(row, row.payload))
        size += len(row.payload or "")
        if size > _PAGE_PAYLOAD_BYTES:
            break
    return found


def _attempts_by_key(connection: Connection, run_id: str) -> dict[StepKey, list[AttemptRecord]]:
    by_key: dict[StepKey, list[AttemptRecord]] = {}
    for attempt in map(rows.attempt_from, connection.execute(_ATTEMPTS, {"run_id": run_id})):
        by_key.setdefault(attempt.key, []).append(attempt)
    return by_key
