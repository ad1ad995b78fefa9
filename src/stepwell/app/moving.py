"""Moves a workspace from its SQLite file to PostgreSQL."""

import asyncio
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stepwell.app.config import a_database_url
from stepwell.app.opening import contents_of_file, note_file, open_shared, read_note, write_note
from stepwell.app.runtime import Runtime
from stepwell.core.errors import ConflictError, StepwellError, StoreError, listed
from stepwell.core.records import is_on_temporal
from stepwell.core.values import Json
from stepwell.store.urls import without_password

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from stepwell.store.connector import Connector


@dataclass(frozen=True)
class Migrated:
    """What `migrate` copied."""

    database: str
    """The URL, without its password."""
    rows: dict[str, int]
    """By table."""
    logs: int

    def to_json(self) -> dict[str, Json]:
        return {"database": self.database, "rows": self.rows, "logs": self.logs}


async def migrate(runtime: Runtime, url: str) -> Migrated:
    from stepwell.store.database import Database
    from stepwell.store.sqlite import open_sqlite

    files = runtime.files
    try:
        a_database_url(url)
    except ValueError as error:
        raise StepwellError(f"the target {error}.") from None
    if not files.database.exists():
        fix = "Only set database in stepwell.yaml, or name another workspace with --workspace."
        raise StepwellError(f"{files.workspace} has no SQLite file to move. {fix}")
    if (note := read_note(files)) and note.get("inFile") and note["inFile"] == contents_of_file(files):
        fix = f"To copy the old file once more, without what has happened since, delete {note_file(files)}"
        raise ConflictError(f"this workspace has been moved, to {note['database']}. {fix}")
    _refuse_if_in_use(runtime)
    with closing(Database(open_sqlite(files.database))) as source, closing(Database(open_shared(url))) as target:
        move = _Move(runtime, source.connector, without_password(url))
        try:
            migrated = await target.write(move.into)
        except asyncio.CancelledError:
            target.stop_waiting(force=True)
            raise
    write_note(files, url, move.contents)
    return migrated


class _Move:
    def __init__(self, runtime: Runtime, source: "Connector", database: str) -> None:
        self._runtime = runtime
        self._source = source
        self._database = database
        self.contents: dict[str, Json] = {}

    def into(self, target: "Connection") -> Migrated:
        """Holds the file's write lock, and writes nothing to it."""
        from stepwell.store.agenda import owners_of_runs
        from stepwell.store.copying import copy_tables, first_difference, row_counts

        files = self._runtime.files
        target.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0")
        with self._source.connect() as source, self._source.transaction(source, self._source.begin_write):
            _refuse_if_in_use(self._runtime)
            if live := [run for run, owner in owners_of_runs(source).items() if is_on_temporal(owner)]:
                raise ConflictError(f"Temporal is driving {listed(live)}. Let those runs end, or cancel them.")
            self.contents, rows, there = contents_of_file(files), row_counts(source), row_counts(target)
            if any(there.values()):
                # An earlier move may have been cut off just after its commit.
                if not self.contents or first_difference(source, target, filter(rows.get, rows)):
                    used = listed(filter(there.get, there), 3)
                    raise ConflictError(f"{self._database} is not empty: it has rows in {used}. Name a new database.")
                return Migrated(self._database, rows, there["logs"])
            copy_tables(source, target)
            if table := first_difference(source, target, rows):
                raise StoreError(f"the copy of the table {table} differs from {files.database}, so nothing was moved.")
        from stepwell.app.moving_files import copy_files_into

        # A backup of a database that hosts shared has all that in its tables.
        logs = rows["logs"] if rows["logs"] or rows["homes"] else copy_files_into(target, files)
        target.exec_driver_sql(f"ANALYZE {', '.join(rows)}")
        return Migrated(self._database, rows, logs)


def _refuse_if_in_use(runtime: Runtime) -> None:
    owners = [file.name for file in sorted(runtime.files.owners.glob("[!.]*")) if runtime.presence.is_alive(file.name)]
    if owners:
        processes = listed(owner.partition("-")[0] for owner in owners)
        raise ConflictError(
            f"this workspace is being served or has live runs, in process {processes}. Stop that first: its runs stay "
            "resumable, and are moved too."
        )
