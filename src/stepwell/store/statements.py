"""Statements that are compiled once, for the path that every step takes."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Any

from sqlalchemy import Connection, Dialect, Table, func, select
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.dml import Insert, UpdateBase

_Compiled = tuple[str, Callable[[Sequence[Any]], Any] | None]
"""The SQL, and what arranges a row for it, unless the row already fits."""


class Prepared:
    """Takes rows as tuples in the order of `names`, and hands them straight to the driver."""

    def __init__(self, build: Callable[[Dialect], UpdateBase], names: Iterable[str]) -> None:
        self._build = build
        self._names = list(names)
        self._compiled: dict[str, _Compiled] = {}

    def run(self, connection: Connection, rows: Sequence[tuple[Any, ...]]) -> int:
        """Gives the number of rows that it changed."""
        if not rows:
            return 0
        dialect = connection.dialect
        if dialect.driver not in self._compiled:
            self._compiled[dialect.driver] = self.compile(dialect)
        sql, arrange = self._compiled[dialect.driver]
        cursor = connection.connection.cursor()
        try:
            arranged = rows if arrange is None else [arrange(row) for row in rows]
            if len(arranged) == 1:  # psycopg sets up a pipeline for executemany.
                cursor.execute(sql, arranged[0])
            else:
                cursor.executemany(sql, arranged)
            return cursor.rowcount
        finally:
            cursor.close()

    def compile(self, dialect: Dialect) -> _Compiled:
        compiled = self._build(dialect).compile(dialect=dialect, column_keys=self._names)
        assert isinstance(compiled, SQLCompiler)
        if compiled.positiontup is None:
            return compiled.string, lambda row: dict(zip(self._names, row, strict=True))
        if compiled.positiontup == self._names:
            return compiled.string, None
        order = [self._names.index(name) for name in compiled.positiontup]
        return compiled.string, lambda row: [row[index] for index in order]


def native_insert(dialect: Dialect, table: Table) -> Any:
    """SQLite's and PostgreSQL's both know ON CONFLICT, but share no type."""
    return import_module(f"sqlalchemy.dialects.{dialect.name}").insert(table).inline()


def insert_or(dialect: Dialect, table: Table, *, replace: bool) -> Insert:
    """An insert that, where the key exists, replaces the row or leaves it."""
    statement = native_insert(dialect, table)
    others = {column.name: statement.excluded[column.name] for column in table.columns if not column.primary_key}
    chosen: Insert = (
        statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=others)
        if replace
        else statement.on_conflict_do_nothing()
    )
    return chosen


def upsert(table: Table, *, replace: bool) -> Prepared:
    return Prepared(lambda dialect: insert_or(dialect, table, replace=replace), table.columns.keys())


def numbered_insert(table: Table) -> Insert:
    """For a `number` that people see. PostgreSQL's own would skip one after each failed write."""
    return table.insert().values(number=select(func.coalesce(func.max(table.c.number), 0) + 1).scalar_subquery())
