"""Copies every table from one kind of database to the other, a few rows at a time. Each function blocks."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import zip_longest
from typing import Any

from sqlalchemy import Connection, Table, func, select, text

from stepwell.core.limits import MIB
from stepwell.store.schema import metadata
from stepwell.store.statements import upsert

_Row = Sequence[Any]

_PORTION_BYTES = 4 * MIB
_BYTES_PER_VALUE = 40


def copy_tables(source: Connection, target: Connection) -> None:
    """Within the caller's two transactions."""
    for table in metadata.sorted_tables:
        with closing(_rows(source, table)) as rows:
            for portion in _portions(rows):
                _add(target, table, portion)
        if (column := table.autoincrement_column) is not None:
            # A number whose row has gone must not be given out again: a step may remember it.
            last = max(source.scalar(select(func.max(column))) or 0, _last_given(source, table))
            if last:
                _go_on_from(target, table, last)


def row_counts(connection: Connection) -> dict[str, int]:
    return {
        each.name: connection.scalar(select(func.count()).select_from(each)) or 0 for each in metadata.sorted_tables
    }


def first_difference(one: Connection, other: Connection, names: Iterable[str]) -> str | None:
    """The first of these tables that is not the same in both, value for value."""
    for table in (metadata.tables[name] for name in names):
        with closing(_rows(one, table)) as mine, closing(_rows(other, table)) as theirs:
            if any(left != right for left, right in zip_longest(mine, theirs)):
                return table.name
    return None


def _rows(connection: Connection, table: Table) -> Generator[_Row, None, None]:
    """By key, which also puts a row after the one of its own table that it refers to."""
    query = str(select(table).order_by(*table.primary_key).compile(dialect=connection.dialect))
    with closing(_driver(connection).cursor()) as cursor:
        yield from cursor.execute(query) if _is_sqlite(connection) else cursor.stream(query)


def _portions(rows: Iterable[_Row]) -> Iterator[list[_Row]]:
    portion, size = [], 0
    for row in rows:
        portion.append(row)
        size += _BYTES_PER_VALUE * len(row) + sum(len(value) for value in row if isinstance(value, str | bytes))
        if size >= _PORTION_BYTES:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


def _add(connection: Connection, table: Table, rows: list[_Row]) -> None:
    if _is_sqlite(connection):
        upsert(table, replace=False).run(connection, [tuple(row) for row in rows])
        return
    columns = ", ".join(f'"{column.name}"' for column in table.columns)
    with _driver(connection).cursor() as cursor, cursor.copy(f'COPY "{table.name}" ({columns}) FROM STDIN') as copy:
        for row in rows:
            copy.write_row(row)


def _last_given(connection: Connection, table: Table) -> int:
    query = (
        "SELECT seq FROM sqlite_sequence WHERE name = :table"
        if _is_sqlite(connection)
        else "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, :column))"
    )
    return connection.scalar(text(query), _names(table)) or 0


def _go_on_from(connection: Connection, table: Table, last: int) -> None:
    statements = ["SELECT setval(pg_get_serial_sequence(:table, :column), :last)"]
    if _is_sqlite(connection):
        statements = [
            "DELETE FROM sqlite_sequence WHERE name = :table",
            "INSERT INTO sqlite_sequence VALUES (:table, :last)",
        ]
    for statement in statements:
        connection.execute(text(statement), _names(table) | {"last": last})


def _names(table: Table) -> dict[str, Any]:
    return {"table": table.name, "column": table.primary_key.columns[0].name}


def _is_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection
