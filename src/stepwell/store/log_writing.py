"""Adds to the logs in the database. Offsets are given here, so that writers on any number of hosts only append."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, bindparam, delete, select, tuple_

from stepwell.core import limits
from stepwell.core.records import StepKey
from stepwell.domain.logs import Addition, LogName, heading_of
from stepwell.store import rows
from stepwell.store.schema.hosts import log_chunks, logs
from stepwell.store.schema.runs import runs
from stepwell.store.statements import Prepared, upsert

CHUNK_BYTES = 64 * 1024
"""The most that one row holds."""

_PUT_LOGS = upsert(logs, replace=True)
_ADD_CHUNKS = Prepared(lambda _: log_chunks.insert().inline(), log_chunks.columns.keys())
_OF_BATCH = select(log_chunks.c.start).where(log_chunks.c.batch == bindparam("batch")).limit(1)


@dataclass(slots=True)
class Extent:
    size: int = 0
    kept_from: int = 0
    last_attempt: int = 0
    ends_a_line: bool = True


def append(connection: Connection, batch: int, additions: Sequence[Addition]) -> None:
    """Does nothing if that batch is stored already. What belongs to a run that has been pruned is dropped."""
    wanted = select(runs.c.id).where(runs.c.id.in_({each.name.run_id for each in additions}))
    stored_runs = set(connection.scalars(wanted))
    if connection.scalar(_OF_BATCH, {"batch": batch}) is not None:
        return
    additions = [each for each in additions if each.name.run_id in stored_runs]
    extents, chunks = extents_of(connection, {each.name for each in additions}), []
    for addition in additions:
        extent = extents.setdefault(addition.name, Extent())
        if addition.skipped:
            extent.kept_from = extent.size = extent.size + addition.skipped
        data, name = _heading(addition, extent).encode() + addition.data, _columns_of(addition.name)
        starts = range(0, len(data), CHUNK_BYTES)
        chunks += [(*name, extent.size + at, batch, data[at : at + CHUNK_BYTES]) for at in starts]
        extent.size += len(data)
        extent.kept_from = max(extent.kept_from, extent.size - limits.LOG_END_BYTES)
        extent.last_attempt, extent.ends_a_line = addition.attempt, data.endswith(b"\n")
    _PUT_LOGS.run(connection, [(*_columns_of(name), *astuple(extent)) for name, extent in extents.items()])
    _ADD_CHUNKS.run(connection, chunks)
    for each, extent in extents.items():
        if extent.kept_from > limits.LOG_END_BYTES:
            middle = log_chunks.c.start.between(limits.LOG_END_BYTES, extent.kept_from - CHUNK_BYTES)
            connection.execute(delete(log_chunks).where(among(log_chunks, [each]), middle))


def copy_logs(connection: Connection, source_id: str, run_id: str, keys: Iterable[StepKey]) -> None:
    """Gives a run the logs and transcripts of those steps of another. No byte of them leaves the database."""
    has_a_log = set(map(tuple, connection.execute(select(logs.c.step_id, logs.c.item).filter_by(run_id=source_id))))
    places = ((key[0], rows.item_of(key)) for key in keys)
    copies = [(run_id, source_id, *place) for place in places if place in has_a_log]
    for statement in _COPIES:
        statement.run(connection, copies)


def extents_of(connection: Connection, names: Collection[LogName]) -> dict[LogName, Extent]:
    """Of those that have been written to."""
    found = connection.execute(select(logs).where(among(logs, names))) if names else ()
    return {name_in(row): Extent(*row[4:]) for row in found}


def among(table: Table, names: Collection[LogName]) -> ColumnElement[bool]:
    return tuple_(*list(table.c)[:4]).in_([*map(_columns_of, names)])


def name_in(row: Any) -> LogName:
    return LogName(row.run_id, rows.key_of(row.step_id, row.item), row.kind)


def _columns_of(name: LogName) -> tuple[str, str, int, str]:
    return name.run_id, name.key[0], rows.item_of(name.key), name.kind


def _heading(addition: Addition, extent: Extent) -> str:
    """A host that was cut off may store the end of its attempt after another host has begun the next."""
    kind, attempt = addition.name.kind, addition.attempt
    is_resumed = attempt < extent.last_attempt or (attempt > extent.last_attempt > 0 and not addition.is_first)
    heading = heading_of(kind, attempt) if addition.is_first or is_resumed else ""
    if is_resumed and kind == "log":
        heading = f"--- attempt {attempt}, continued ---\n"
    return heading if extent.ends_a_line or not heading else f"\n{heading}"


def _copying(table: Table) -> Prepared:
    of_one_step = select(bindparam("copy", type_=table.c.run_id.type), *list(table.c)[1:]).where(
        table.c.run_id == bindparam("source"), table.c.step_id == bindparam("step"), table.c.item == bindparam("at")
    )
    statement = table.insert().inline().from_select(table.columns.keys(), of_one_step)
    return Prepared(lambda _: statement, ("copy", "source", "step", "at"))


_COPIES = (_copying(logs), _copying(log_chunks))
