import ctypes
import os
import sqlite3
from contextlib import closing

import pytest

from tests.cli.scenes import HELLO, UNREGISTERED

UNSET = {"STEPWELL_WORKSPACE": ""}
WHERE = "steps: [{id: where, script: pwd -P}]"


def obey_permissions():
    """Root may ignore a file's mode, so on Linux the command gives up that right."""
    if os.geteuid() == 0:
        drop_from_bounding_set, override, read_and_search = 24, 1, 2
        for right in (override, read_and_search):
            assert ctypes.CDLL(None).prctl(drop_from_bounding_set, right, 0, 0, 0) == 0


@pytest.fixture
def restrict():
    changed = []

    def chmod(path, mode):
        changed.append(path)
        path.chmod(mode)

    yield chmod
    for path in changed:
        path.chmod(0o700)


@pytest.mark.parametrize("marker", ["a/stepwell.yaml", "a/.stepwell/.gitignore"])
def test_the_workspace_is_the_nearest_one_upward(cli, marker):
    cli.write("stepwell.yaml", "")
    cli.write(marker, "")
    file = cli.write("a/b/c/t.yaml", WHERE)
    assert cli("run", "t.yaml", cwd=file.parent, env=UNSET).stdout == f"{cli.folder / 'a'}\n"


def test_with_none_upward_it_is_the_current_folder(cli):
    file = cli.write("a/t.yaml", WHERE)
    assert cli("run", "t.yaml", cwd=file.parent, env=UNSET).stdout == f"{file.parent}\n"


def test_the_option_beats_the_variable_which_beats_the_search(cli):
    for name in ("stepwell.yaml", "option/x", "variable/x"):
        cli.write(name, "")
    cli.write("t.yaml", WHERE)
    env = {"STEPWELL_WORKSPACE": "variable"}
    assert cli("run", "t.yaml", env=env).stdout == f"{cli.folder / 'variable'}\n"
    assert cli("run", "t.yaml", "--workspace", "option", env=env).stdout == f"{cli.folder / 'option'}\n"
    assert cli("--workspace", "option", "run", "t.yaml", env=env).stdout == f"{cli.folder / 'option'}\n"


@pytest.mark.parametrize("name", ["missing", "~no-such-user/x"])
def test_a_workspace_must_be_a_folder(cli, name):
    assert cli("runs", "--workspace", name, expect=2).stderr == (
        f"error: {name}: this is not a folder. Create it, or name another workspace.\n"
    )


def test_reading_makes_no_workspace(cli):
    assert cli("runs").stdout == "No runs.\n"
    assert len(cli("templates", "--json").json) == 13
    assert cli("logs", "last", expect=2).stderr.endswith("Start one with: stepwell run FILE\n")
    assert list(cli.folder.iterdir()) == []


def test_a_wrong_config_blocks_running_but_not_reading(cli, ran):
    run = ran(HELLO)
    cli.write("stepwell.yaml", "secrets: []\nplugin: [x.py]\n")
    assert cli("run", "t.yaml", expect=2).stderr == (
        'stepwell.yaml:2: plugin is not a known key. Did you mean "plugins"?\n'
    )
    assert [each["id"] for each in cli("runs", "--json").json] == [run.id]
    assert cli("show", "last", "--json").json["state"] == {"hello": "hi"}
    assert cli("logs", "last", "hello").stdout == "hi\n"
    assert len(cli("templates", "--json").json) == 13


def test_a_wrong_plugin_does_not_block_a_cancel(cli, ran):
    ran(UNREGISTERED)
    cli.write("stepwell.yaml", "plugins: [gone.py]")
    assert cli("cancel", "last", "--json").json["status"] == "cancelled"


@pytest.mark.own_database
def test_an_unwritable_folder(cli, restrict):
    cli.write("t.yaml", "steps: [{id: a, script: echo ran > $HOME/ran}]")
    restrict(cli.folder, 0o555)
    assert cli("run", "t.yaml", expect=2, preexec_fn=obey_permissions).stderr == (
        f"error: {cli.folder}/.stepwell: cannot be written: Permission denied. "
        "Make it a writable folder with free space, or choose another with --workspace.\n"
    )
    assert cli("init", expect=2, preexec_fn=obey_permissions).stderr == (
        f"error: {cli.folder}/stepwell.yaml: Permission denied. Check the path, its permissions and the free space.\n"
    )
    assert list((cli.folder.parent / "home").iterdir()) == []


@pytest.mark.own_database
def test_a_reader_with_too_little_access_is_told_so(cli, ran, restrict):
    ran(HELLO)
    data = cli.folder / ".stepwell"
    for path in (*data.iterdir(), data):
        restrict(path, 0o555)
    said = cli("runs", expect=2, preexec_fn=obey_permissions).stderr
    assert said.startswith(f"error: {data}")
    assert "writable" in said
    data.chmod(0)
    assert cli("runs", expect=2, preexec_fn=obey_permissions).stderr == (
        f"error: {data}: cannot be read: Permission denied. "
        "Run this as the user who owns it, or have them give you read and write access.\n"
    )
    data.chmod(0o700)


def test_a_file_in_the_place_of_the_data_folder(cli):
    cli.write(".stepwell", "mine")
    assert cli.run(HELLO, expect=2).json["error"] == f"{cli.folder}/.stepwell: this is not a folder. Move it away."


@pytest.mark.parametrize("command", [("run", "t.yaml"), ("runs",)])
@pytest.mark.own_database
def test_a_database_from_a_newer_version_is_left_alone(cli, ran, command):
    ran(HELLO)
    database = cli.folder / ".stepwell/stepwell.db"
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = database.read_bytes()
    said = cli(*command, expect=2).stderr
    assert said.startswith(f"error: {database}: this database is from a newer version of Stepwell")
    assert "Upgrade Stepwell" in said
    assert database.read_bytes() == before


@pytest.mark.parametrize("command", [("apply", "t.yaml"), ("show", "last")])
@pytest.mark.own_database
def test_a_file_that_is_no_database_is_left_alone(cli, command):
    cli.write("t.yaml", HELLO)
    database = cli.write(".stepwell/stepwell.db", "notes\n" * 100)
    said = cli(*command, expect=2).stderr
    assert said.startswith(f"error: {database}: file is not a database. Restore it")
    assert database.read_text() == "notes\n" * 100
