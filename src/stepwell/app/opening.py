"""Opens the database that a workspace names, unless that would split the workspace in two."""

import json
import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepwell.adapters.files import WorkspaceFiles
from stepwell.app.database_url import URL_VARIABLE
from stepwell.core.errors import StoreError, counted
from stepwell.store.urls import without_password

if TYPE_CHECKING:
    from stepwell.store.connector import Connector
    from stepwell.store.postgres import PostgresConnector


def open_database(files: WorkspaceFiles, url: str | None) -> "Connector":
    note = read_note(files)
    if url is None:
        from stepwell.store.sqlite import open_sqlite

        if note is not None:
            raise StoreError(
                f"{files.workspace}: this workspace is on PostgreSQL, at {note.get('database')}, and nothing names "
                f"that now. Set {URL_VARIABLE}, or database in stepwell.yaml. To use SQLite again, without what is on "
                f"PostgreSQL, delete {note_file(files)}"
            )
        return open_sqlite(files.database)
    runs = runs_in_file(files)
    if runs[0] and runs != (note or {}).get("runsInFile"):
        stayed = "has been used since it was moved" if note else f"holds {counted(runs[0], 'run')}"
        raise StoreError(
            f"{files.database}: this file {stayed}, but the workspace names a PostgreSQL database. Copy it to an empty "
            "one with: stepwell migrate --to URL, or move the file away to do without what it holds."
        )
    connector = open_shared(url)
    if note is None or note.get("database") != connector.server.name:
        write_note(files, url, runs)
    return connector


def open_shared(url: str) -> "PostgresConnector":
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise StoreError("a database on PostgreSQL needs the cluster extra: pip install 'stepwell[cluster]'") from None
    from stepwell.store.postgres import open_postgres

    return open_postgres(url)


def note_file(files: WorkspaceFiles) -> Path:
    """It is there once this folder has used PostgreSQL."""
    return files.data / "postgresql.json"


def read_note(files: WorkspaceFiles) -> dict[str, Any] | None:
    try:
        note = json.loads(note_file(files).read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        note = None
    return note if isinstance(note, dict) else {"database": "an address that was lost"}


def write_note(files: WorkspaceFiles, url: str, runs: list[Any]) -> None:
    draft = note_file(files).with_suffix(f".{os.urandom(4).hex()}")
    with draft.open("w") as file:
        json.dump({"database": without_password(url).partition("?")[0], "runsInFile": runs}, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(note_file(files))


def runs_in_file(files: WorkspaceFiles) -> list[Any]:
    """How many runs the SQLite file holds, and the id of the newest."""
    if not files.database.exists():
        return [0, None]
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{files.database.as_uri()}?mode=rw", uri=True)) as database:
            if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'runs'").fetchone():
                return [0, None]
            newest = "SELECT id FROM runs ORDER BY position DESC LIMIT 1"
            return list(database.execute(f"SELECT (SELECT count(*) FROM runs), ({newest})").fetchone())
    except sqlite3.Error as error:
        raise StoreError(f"{files.database}: {error}. The workspace is on PostgreSQL, so move this away.") from None
