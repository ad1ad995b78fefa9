import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import Boolean, Integer, LargeBinary, select

from stepwell import StepwellError, Workspace
from stepwell.store import copying, schema
from stepwell.store.postgres import open_postgres
from stepwell.store.sqlite import open_sqlite
from tests.postgres.conftest import URL, held
from tests.support.postgres import PASSWORD

pytestmark = pytest.mark.own_database

GATED = """
triggers: [manual, webhook]
steps:
  - {id: say, script: 'echo "é \\N"; echo kept > "{{$run.dir}}/file"'}
  - {id: ticket, after: say, bodyKey: ticket.create, extras: {title: first}}
  - {id: ask, after: ticket, bodyKey: human.gate, prompt: "Go on?"}
  - {id: read, after: ask, script: 'cat "{{$run.dir}}/file"'}
"""


def everything(connector):
    def query(connection):
        return {
            t.name: connection.execute(select(t).order_by(*t.primary_key)).all() for t in schema.metadata.sorted_tables
        }

    try:
        return connector.read(query)
    finally:
        connector.engine.dispose()


def fill_every_table(path):
    """Each row's values are made from its number, so every reference finds its row."""

    def value(column, number):
        if column.nullable and number == 2:
            return None
        if isinstance(column.type, Boolean):
            return number == 1
        if isinstance(column.type, Integer):
            return number if column.primary_key or column.foreign_keys else 2**40 + number
        text = f"{number} \0\1\t\r\n\\N \\. é😀"
        return text.encode() + b"\xff" if isinstance(column.type, LargeBinary) else text

    connector = open_sqlite(path)
    with connector.connect() as connection, connector.transaction(connection, connector.begin_write):
        for table in schema.metadata.sorted_tables:
            connection.execute(table.insert(), [{c.name: value(c, number) for c in table.c} for number in (1, 2, 3)])
        connection.exec_driver_sql("DELETE FROM events WHERE id = 3")
    connector.engine.dispose()


@pytest.fixture
async def filled(cli):
    (cli.folder / ".stepwell").mkdir()
    fill_every_table(cli.folder / ".stepwell/stepwell.db")
    async with Workspace(cli.folder, environment=cli.environment) as workspace:
        yield workspace


def test_a_moved_workspace_goes_on_where_it_stood(cli, elsewhere, database_url):
    cli("apply", cli.write("t.yaml", GATED))
    cli("run", "t", expect=3)
    questions = [("show", "last", "--json"), ("logs", "last"), ("triggers", "list", "--json"), ("tickets", "--json")]
    before, file = [cli(*each).stdout for each in questions], cli.folder / ".stepwell/stepwell.db"
    stored = file.read_bytes()

    said = cli("migrate", "--to", database_url).stdout
    assert "Copied 1 run" in said
    assert PASSWORD not in said
    assert "this workspace is on PostgreSQL" in cli("runs", expect=2).stderr
    cli.write("stepwell.yaml", next(line for line in said.splitlines() if "database:" in line))
    cli.environment["PGPASSWORD"] = PASSWORD
    assert [cli(*each).stdout for each in questions] == before
    assert elsewhere("logs", "last").stdout == before[1]
    assert cli("approve", "last", "ask", "--json").json["state"]["read"] == "kept"
    assert cli("run", "t", "--json", expect=3).json["state"]["ticket"] == "T-2"
    assert "has been moved" in cli("migrate", "--to", database_url, expect=2).stderr
    assert file.read_bytes() == stored

    with closing(sqlite3.connect(file)) as old, old:
        old.execute("UPDATE runs SET id = 'another'")
    assert "has changed since it was moved" in cli("runs", expect=2).stderr


@pytest.mark.anyio
async def test_every_value_of_every_table_survives_a_move_and_a_backup(filled, elsewhere, postgres, monkeypatch):
    monkeypatch.setattr(copying, "_PORTION_BYTES", 1000)
    url, before = elsewhere.environment[URL], everything(open_sqlite(filled._runtime.files.database))
    migrated = await filled.upkeep.migrate(url)
    assert migrated.rows == {name: len(rows) for name, rows in before.items()}
    assert everything(open_postgres(url)) == before
    async with Workspace(elsewhere.folder, environment=elsewhere.environment) as other:
        backup = await other.upkeep.backup(elsewhere.folder / "copy.db")
    assert everything(open_sqlite(backup)) == before
    with postgres.connect(url) as database, closing(sqlite3.connect(backup)) as copy:
        sequences = database.execute("SELECT sequencename, last_value FROM pg_sequences").fetchall()
        assert copy.execute("SELECT seq FROM sqlite_sequence WHERE name = 'events'").fetchall() == [(3,)]
    assert "events_id_seq" in dict(sequences)
    assert {last for _, last in sequences} == {3}


@pytest.mark.anyio
async def test_a_copy_that_differs_is_not_kept(filled, database_url, postgres):
    with postgres.connect(database_url) as database:
        database.execute(
            "CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.title = 1; RETURN NEW; END';"
            "CREATE TRIGGER spoil BEFORE INSERT ON tickets FOR EACH ROW EXECUTE FUNCTION spoil()"
        )
    with pytest.raises(StepwellError, match="the copy of the table tickets differs"):
        await filled.upkeep.migrate(database_url)
    assert not any(everything(open_postgres(database_url)).values())
    assert not (filled.folder / ".stepwell/postgresql.json").exists()


@pytest.mark.anyio
async def test_only_a_move_that_was_cut_off_may_find_rows_in_its_target(filled, postgres, database_url):
    note = filled.folder / ".stepwell/postgresql.json"
    first = await filled.upkeep.migrate(database_url)
    note.unlink()
    assert await filled.upkeep.migrate(database_url) == first
    note.unlink()
    with postgres.connect(database_url) as database:
        database.execute("UPDATE runs SET error = 'theirs'")
    with pytest.raises(StepwellError, match="is not empty"):
        await filled.upkeep.migrate(database_url)
    assert not note.exists()


def test_a_workspace_in_use_is_not_moved(cli, database_url):
    assert "has no SQLite file to move" in cli("migrate", "--to", database_url, expect=2).stderr
    running = cli.start("run", cli.write("t.yaml", f"steps: [{held('a')}]"))
    cli.wait_for_file("a")
    assert f"live runs, in process {running.pid}" in cli("migrate", "--to", database_url, expect=2).stderr
    running.kill()
    running.wait()
    cli("migrate", "--to", database_url)
    cli.write("go", "")
    assert cli("resume", "last", "--json", env={URL: database_url}).json["status"] == "completed"


def test_upkeep_works_there_and_a_backup_can_be_put_back(cli, elsewhere, postgres):
    for _ in range(2):
        last = elsewhere.run("steps: [{id: a, script: echo said}]").json["id"]
    pruned = elsewhere("prune", "--keep", "1", "--json").json
    assert (len(pruned["runIds"]), pruned["databaseBytesAfter"] > 0) == (1, True)
    found = [
        (each["status"], each["message"]) for each in elsewhere("doctor", "--json").json if each["check"] == "database"
    ]
    assert [status for status, _ in found] == ["ok", "warning"]
    assert ("is on PostgreSQL" in found[0][1], "fsync off" in found[1][1]) == (True, True)

    (cli.folder / ".stepwell").mkdir()
    elsewhere("backup", cli.folder / ".stepwell/stepwell.db")
    with postgres.lent_database() as url:
        cli("migrate", "--to", url)
        assert [run["id"] for run in cli("runs", "--json", env={URL: url}).json] == [last]
        assert cli("logs", "last", "a", env={URL: url}).stdout == "said\n"
