"""Care of the SQLite file itself. Each function blocks, and may run while other processes write."""

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from sqlite3 import Connection, connect
from tempfile import TemporaryDirectory
from typing import cast

from stepwell.store.connector import Connector

_PAGES_AT_A_TIME = 1000
_PAUSE_SECONDS = 0.005
_CHECKPOINT_PATIENCE_MS = 2000


def shrink(connector: Connector) -> None:
    """Gives free pages back to the file system in small transactions, so the WAL never holds the whole file."""
    with _own_connection(connector) as database:
        (free,) = database.execute("PRAGMA freelist_count").fetchone()
        for _ in range(0, free, _PAGES_AT_A_TIME):
            # execute() would stop after the first page.
            database.executescript(f"BEGIN IMMEDIATE; PRAGMA incremental_vacuum({_PAGES_AT_A_TIME}); COMMIT")
            time.sleep(_PAUSE_SECONDS)  # Other writers poll for the lock.
        # Writers wait while this waits for a reader, so it gives up soon.
        database.execute(f"PRAGMA busy_timeout={_CHECKPOINT_PATIENCE_MS}")
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def copy_to(connector: Connector, target: Path) -> None:
    """Copies one snapshot."""
    with appearing_whole(target) as draft, _own_connection(connector) as database:
        database.execute("VACUUM INTO ?", (str(draft),))
        with closing(connect(draft)) as copy:
            copy.execute("PRAGMA journal_mode=WAL")


@contextmanager
def appearing_whole(target: Path) -> Iterator[Path]:
    """Gives an empty draft. The target appears only once that is whole and on disk, and never replaces a file."""
    with TemporaryDirectory(dir=target.parent, prefix=".stepwell-backup-") as scratch:
        draft = Path(scratch) / "draft.db"
        draft.touch(0o600)
        yield draft
        _sync(draft)
        target.touch(0o600, exist_ok=False)
        draft.replace(target)
    _sync(target.parent)


def faults(connector: Connector) -> list[str]:
    with _own_connection(connector) as database:
        found = [row[0] for row in database.execute("PRAGMA integrity_check(5)") if row[0] != "ok"]
        orphans = dict.fromkeys(row[0] for row in database.execute("PRAGMA foreign_key_check"))
        found += [f"rows of {table} refer to rows that are gone" for table in orphans]
        if database.execute("PRAGMA journal_mode").fetchone() != ("wal",):
            found.append("it is not in WAL mode")
    return found


@contextmanager
def _own_connection(connector: Connector) -> Iterator[Connection]:
    with connector.connect() as connection, connector.errors():
        try:
            yield cast(Connection, connection.connection.driver_connection)
        finally:
            connection.invalidate()  # Its settings may have changed, so it does not go back to the pool.


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
