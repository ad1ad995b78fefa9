"""Opens the database that a workspace names, unless that would split the workspace in two."""

import json
import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepwell.adapters.files import WorkspaceFiles
from stepwell.app.database_url import URL_VARIABLE
from stepwell.core.errors import StoreError, counted
from stepwell.store.urls import name_of

if TYPE_CHECKING:
    from stepwell.store.connector import Connector
    from stepwell.store.postgres import PostgresConnector

_COUNTED = {
    "run": ("runs", "SELECT count(*) FROM runs"),
    "template": ("templates", "SELECT count(*) FROM templates WHERE NOT is_built_in"),
    "ticket": ("tickets", "SELECT count(*) FROM tickets"),
}
_NEWEST = {"newest": ("runs", "SELECT (SELECT id FROM runs ORDER BY position DESC LIMIT 1)")}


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
    contents = contents_of_file(files)
    held = [counted(count, noun) for noun, count in contents.items() if noun in _COUNTED]
    if held and contents != (note or {}).get("inFile"):
        raise StoreError(
            f"{files.database}: the workspace names a PostgreSQL database, but this file holds {' and '.join(held)}, "
            f"{'and has changed since it was moved' if note else 'and was never moved'}. Copy it to an empty database "
            "with: stepwell migrate --to URL, or move the file away to do without it."
        )
    connector = open_shared(url)
    if files.data.exists() and (note or {}).get("database") != connector.server.name:
        write_note(files, url, contents)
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


def write_note(files: WorkspaceFiles, url: str, contents: dict[str, Any]) -> None:
    draft = note_file(files).with_suffix(f".{os.urandom(4).hex()}")
    with draft.open("w") as file:
        json.dump({"database": name_of(url), "inFile": contents}, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(note_file(files))


def contents_of_file(files: WorkspaceFiles) -> dict[str, Any]:
    """Enough of the SQLite file, of any version, to tell whether it holds anything, and whether that has changed."""
    if not files.database.exists():
        return {}
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{files.database.as_uri()}?mode=rw", uri=True)) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            questions = {name: query for name, (table, query) in (_COUNTED | _NEWEST).items() if table in tables}
            return {
                name: found for name, query in questions.items() if (found := database.execute(query).fetchone()[0])
            }
    except sqlite3.Error as error:
        raise StoreError(f"{files.database}: {error}. Restore it from a backup, or move it away.") from None
