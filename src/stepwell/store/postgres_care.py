"""Care of the PostgreSQL database itself. Each function blocks, and may run while other processes write."""

import time
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, text

from stepwell.store import schema
from stepwell.store.connector import Connector
from stepwell.store.copying import copy_tables
from stepwell.store.sqlite import open_sqlite
from stepwell.store.sqlite_file import appearing_whole

_TABLES = "SELECT CAST(unnest(CAST(:names AS text[])) AS regclass)"
_SIZE = text(f"SELECT sum(pg_total_relation_size(name)) FROM ({_TABLES}) AS tables (name)")
_BROKEN_INDEXES = text(
    f"SELECT CAST(indexrelid AS regclass) FROM pg_index WHERE NOT indisvalid AND indrelid IN ({_TABLES})"
)
_NEEDED = ("fsync", "full_page_writes", "autovacuum")


class Health(NamedTuple):
    version: str
    size: int
    switched_off: list[str]
    """Settings of the server that should be on."""
    broken_indexes: list[str]
    seconds_ahead: float
    """This machine's clock, against the server's."""


def size_of(connector: Connector) -> int:
    """Of Stepwell's tables and their indexes, in bytes."""
    return connector.read(_size)


def shrink(connector: Connector) -> None:
    """Frees the space of removed rows for new ones. Giving all of it back would lock the tables."""
    with connector.connect() as connection, connector.errors():
        connection.exec_driver_sql(f"VACUUM (ANALYZE, SKIP_LOCKED) {', '.join(schema.metadata.tables)}")


def copy_to(connector: Connector, target: Path) -> None:
    """Copies one snapshot into a SQLite file, which `stepwell migrate` can put back."""
    with appearing_whole(target) as draft:
        file = open_sqlite(draft)
        try:
            with file.connect() as copy:
                # A log would hold all of it a second time.
                copy.exec_driver_sql("PRAGMA journal_mode=DELETE")
                with file.transaction(copy, file.begin_write):
                    connector.read(lambda source: copy_tables(source, copy))
                copy.exec_driver_sql("PRAGMA journal_mode=WAL")
        finally:
            file.engine.dispose()


def health_of(connector: Connector) -> Health:
    def query(connection: Connection) -> Health:
        version, *settings = (connection.scalar(text(f"SHOW {name}")) for name in ("server_version", *_NEEDED))
        off = [name for name, value in zip(_NEEDED, settings, strict=True) if value == "off"]
        broken = list(connection.scalars(_BROKEN_INDEXES, _names()))
        theirs = connection.scalar(text("SELECT CAST(extract(epoch FROM clock_timestamp()) AS float)"))
        ahead = time.time() - theirs
        return Health(version.split()[0], _size(connection), off, broken, ahead)

    return connector.read(query)


def _size(connection: Connection) -> int:
    return int(connection.scalar(_SIZE, _names()))


def _names() -> dict[str, list[str]]:
    return {"names": list(schema.metadata.tables)}
