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
from sqlalchemy import Column, Text
from sqlalchemy.dialects.postgresql.base import PGDDLCompiler, PGTypeCompiler
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

_ESCAPED = re.compile("\x01(.)")


class _Types(PGTypeCompiler):
    def visit_integer(self, type_: Any, **options: Any) -> str:
        return "BIGINT"


class _Tables(PGDDLCompiler):
    def get_column_specification(self, column: Column[Any], **options: Any) -> str:
        """Text is in the order of its bytes, whatever the database's locale."""
        written: str = super().get_column_specification(column, **options)  # type: ignore[no-untyped-call]
        return f'{written} COLLATE "C"' if isinstance(column.type, Text) else written


class Dialect(PGDialect_psycopg):
    supports_statement_cache = True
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
