"""Makes PostgreSQL hold and order values as SQLite does, so that the store's queries are written once.

None of it is registered globally, since the program around Stepwell may have databases of its own.
"""

import re
from typing import Any

from psycopg import Connection
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.types.numeric import IntLoader
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import BinaryExpression, Column, Text
from sqlalchemy.dialects.postgresql.base import PGDDLCompiler, PGTypeCompiler
from sqlalchemy.dialects.postgresql.psycopg import PGCompiler_psycopg, PGDialect_psycopg
from sqlalchemy.schema import CreateIndex
from sqlalchemy.sql.functions import Function

_ESCAPED = re.compile("\x01(.)")

# An entry of an index holds 2,700 bytes at most, so these are indexed by their start.
_OF_ANY_LENGTH = {
    "code_files.path",
    "meetings.outside_key",
    "messages.post_key",
    "plans.proposed_by",
    "signals.event",
    "tickets.assignee",
}
_START = "left({}, 400)"


def _is_of_any_length(column: object) -> bool:
    return isinstance(column, Column) and f"{column.table.name}.{column.name}" in _OF_ANY_LENGTH


class _Types(PGTypeCompiler):
    def visit_integer(self, type_: Any, **options: Any) -> str:
        return "BIGINT"


class _Tables(PGDDLCompiler):
    def get_column_specification(self, column: Column[Any], **options: Any) -> str:
        """Text is in the order of its bytes, whatever the database's locale."""
        written: str = super().get_column_specification(column, **options)  # type: ignore[no-untyped-call]
        return f'{written} COLLATE "C"' if isinstance(column.type, Text) else written

    def visit_create_index(self, create: CreateIndex, *_: Any, **options: Any) -> str:
        written: str = super().visit_create_index(create, **options)  # type: ignore[no-untyped-call]
        for column in filter(_is_of_any_length, create.element.columns):
            keys = _START.format(column.name)
            keys += f", hashtextextended({column.name}, 0)" if create.element.unique else ""
            written = re.sub(rf"\b{column.name}(?=[,)])", keys, written, count=1)
        return written


class _Statements(PGCompiler_psycopg):
    def visit_eq_binary(self, binary: BinaryExpression[Any], operator: Any, **options: Any) -> str:
        left, right = self.process(binary.left, **options), self.process(binary.right, **options)
        if _is_of_any_length(binary.left):
            return f"({_START.format(left)} = {_START.format(right)} AND {left} = {right})"
        return f"{left} = {right}"

    def visit_like_op_binary(self, binary: BinaryExpression[Any], operator: Any, **options: Any) -> str:
        """SQLite's ignores the case of ASCII letters, and takes a backslash as it is."""
        written: str = self.visit_ilike_op_binary(binary, operator, **options)  # type: ignore[no-untyped-call]
        return written if binary.modifiers.get("escape") else f"{written} ESCAPE ''"

    def visit_substr_func(self, function: Function[str], **options: Any) -> str:
        """There is none for BIGINT."""
        text, *numbers = (self.process(each, **options) for each in function.clauses)
        return f"substr({text}, {', '.join(f'({number})::INTEGER' for number in numbers)})"


class Dialect(PGDialect_psycopg):
    supports_statement_cache = True
    statement_compiler = _Statements
    type_compiler_cls = _Types
    ddl_compiler = _Tables


class _TextDumper(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL. It is stored as 01 01, and 01 as 01 02, which keeps order and prefixes."""

    def dump(self, text: str) -> bytes:
        return text.replace("\x01", "\x01\x02").replace("\x00", "\x01\x01").encode()


class _TextLoader(Loader):
    def load(self, data: Buffer) -> str:
        text = str(data, "utf-8")
        return _ESCAPED.sub(lambda found: chr(ord(found[1]) - 1), text) if "\x01" in text else text


def adapt(connection: Connection[Any]) -> None:
    connection.adapters.register_dumper(str, _TextDumper)
    for name in ("text", "varchar"):
        connection.adapters.register_loader(name, _TextLoader)
    # Only a sum has this type here.
    connection.adapters.register_loader("numeric", IntLoader)
