import re
import shutil
import sqlite3
from contextlib import closing, suppress

import pytest
from sqlalchemy import create_engine

from stepwell.core.errors import StoreError
from stepwell.store import receipts, schema, upgrade
from stepwell.store.sqlite import open_sqlite
from stepwell.store.upgrade import migrate

POSTGRESQL_LAYOUT = (
    "SELECT table_name, ordinal_position, column_name, data_type, collation_name, is_nullable, column_default "
    "FROM information_schema.columns WHERE table_schema = 'public'",
    "SELECT indexname, indexdef FROM pg_indexes WHERE schemaname = 'public'",
    "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace",
    "SELECT * FROM alembic_version",
)


def layout(path):
    """Every table and index, with its clauses in one order."""
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
        columns = {name: database.execute(f"PRAGMA table_info({name})").fetchall() for name, _ in rows}
        revision = database.execute("SELECT * FROM alembic_version").fetchall()
    # SQLite writes an added column on the line of the last.
    clauses = {name: sorted(each.strip(" \t,") for each in re.split(r"\n|, (?=\w+ [A-Z])", sql)) for name, sql in rows}
    return clauses, columns, revision


def test_the_migrations_build_the_readable_schema(tmp_path):
    open_sqlite(tmp_path / "created.db").engine.dispose()
    engine = create_engine(f"sqlite:///{tmp_path / 'migrated.db'}")
    with engine.begin() as connection:
        migrate(connection)
    engine.dispose()
    assert layout(tmp_path / "migrated.db") == layout(tmp_path / "created.db")


def test_the_migrations_build_the_readable_schema_on_postgresql(postgres, database_url):
    def layout(url):
        with postgres.connect(url) as database:
            return [sorted(database.execute(query)) for query in POSTGRESQL_LAYOUT]

    migrated = postgres.new_database()
    engine = create_engine(migrated.replace("postgresql:", "postgresql+stepwell:"))
    with engine.begin() as connection:
        migrate(connection)
        receipts.metadata.create_all(connection)
    engine.dispose()
    columns, indexes, constraints, revision = layout(database_url)
    assert layout(migrated) == [columns, indexes, constraints, revision]
    assert ("steps", "step_id", "text", "C") in [
        (table, name, kind, order) for table, _, name, kind, order, *_ in columns
    ]
    partial = {index.name for table in schema.metadata.sorted_tables for index in table.indexes if is_partial(index)}
    assert {name for name, definition in indexes if " WHERE " in definition} == partial


def is_partial(index):
    return index.dialect_options["sqlite"]["where"] is not None


def test_every_connection_syncs_fully_in_wal_mode(tmp_path):
    connector = open_sqlite(tmp_path / "s.db")
    pragmas = ("journal_mode", "synchronous", "foreign_keys")
    found = connector.read(lambda connection: [connection.exec_driver_sql(f"PRAGMA {p}").scalar() for p in pragmas])
    connector.engine.dispose()
    assert found == ["wal", 2, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", "from a newer version of Stepwell"),
        ("DROP TABLE alembic_version", "not a Stepwell database"),
    ],
)
def test_a_database_that_is_not_ours_to_change_is_left_as_it_is(tmp_path, change, message):
    path = tmp_path / "s.db"
    open_sqlite(path).engine.dispose()
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(change)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=message):
        open_sqlite(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(("ending", "revision"), [("pass", "9000"), ("op.execute('nonsense')", schema.REVISION)])
def test_an_older_database_is_migrated_whole_or_not_at_all(tmp_path, monkeypatch, ending, revision):
    path, current = tmp_path / "s.db", schema.REVISION
    open_sqlite(path).engine.dispose()
    monkeypatch.setattr(upgrade, "MIGRATIONS", shutil.copytree(upgrade.MIGRATIONS, tmp_path / "migrations"))
    monkeypatch.setattr(schema, "REVISION", "9000")
    (tmp_path / "migrations/versions/9000_next.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9000', '{current}'\n"
        f"def upgrade():\n    op.execute('CREATE TABLE added (x)')\n    {ending}\n"
    )
    with suppress(StoreError):
        open_sqlite(path).engine.dispose()
    tables, _, stored = layout(path)
    assert (stored, "added" in tables) == ([(revision,)], revision == "9000")
