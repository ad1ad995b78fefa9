import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.cli import wait_until

STEPS = 60


@pytest.mark.own_database
def test_a_backup_taken_mid_run_is_consistent_and_its_run_resumes_to_the_same_end(cli, tmp_path):
    steps = [
        {"id": f"s{n}", "after": [f"s{n - 1}"] if n else [], "script": "test -e go || sleep 1; echo 1"}
        for n in range(STEPS)
    ]
    cli.write("t.json", json.dumps({"steps": [step | {"outputKey": "n", "reducer": "sum"} for step in steps]}))
    running = cli.start("run", "t.json", "--json")
    wait_until(lambda: cli("runs", "--json").json)
    copy = cli("backup", tmp_path, "--json").json["file"]
    cli.write("go", "")
    assert cli.finish(running).json["state"] == {"n": STEPS}

    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("SELECT count(*) FROM steps WHERE status = 'running'").fetchone() == (1,)
    shutil.rmtree(cli.folder / ".stepwell")
    (cli.folder / ".stepwell").mkdir()
    shutil.copy(copy, cli.folder / ".stepwell/stepwell.db")
    assert cli("resume", "last", "--json").json["state"] == {"n": STEPS}
    assert {finding["status"] for finding in cli("doctor", "--json").json if finding["check"] == "database"} == {"ok"}


@pytest.mark.own_database
def test_a_backup_is_private_and_never_replaces_a_file(cli):
    assert "no database to back up" in cli("backup", "copy.db", expect=2).stderr
    cli.run("steps: [{id: a, set: 1}]")
    assert cli("backup", "copy.db").stdout == "copy.db\n"
    assert (cli.folder / "copy.db").stat().st_mode & 0o777 == 0o600
    assert "never replaces one" in cli("backup", "t.yaml", expect=2).stderr
    assert "absent: this is not a folder" in cli("backup", "absent/copy.db", expect=2).stderr
    assert sorted(path.name for path in cli.folder.iterdir()) == [".stepwell", "copy.db", "t.yaml"]


def test_a_trailing_slash_names_a_folder(cli):
    cli.run("steps: [{id: a, set: 1}]")
    assert "absent: this is not a folder" in cli("backup", "absent/", expect=2).stderr
