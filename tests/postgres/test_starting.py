import pytest

from stepwell import InvalidFileError
from stepwell.app.database_url import find_database_url
from tests.postgres.conftest import URL
from tests.support.postgres import PASSWORD

pytestmark = pytest.mark.own_database

ONE_STEP = "steps: [{id: a, set: 1}]"


def refusal(cli, url, *command):
    cli.write("t.yaml", ONE_STEP)
    said = cli(*command or ("run", "t.yaml"), env={URL: url}, expect=2).output
    assert PASSWORD not in said
    assert len(said.splitlines()) == 1
    return said


def test_each_fault_of_the_address_is_named_without_the_password(cli, postgres, database_url, relay):
    relay.close()
    for url, message in {
        relay.url: "Connection refused. Check that the server is up",
        database_url.replace(PASSWORD, f"{PASSWORD}2"): "password authentication failed",
        database_url.replace(f":{PASSWORD}", ""): "no password supplied. Check the user and the password",
        postgres.url("absent"): 'database "absent" does not exist. Create it',
        f"{database_url}?{PASSWORD}": "URL cannot be read",
        database_url.replace(PASSWORD, f"%zz{PASSWORD}"): "URL cannot be read",
        database_url.replace(PASSWORD, f"a@{PASSWORD}"): "write @ as %40",
        database_url.replace(PASSWORD, f"{PASSWORD}/a"): "/ as %2F",
        database_url.replace("postgresql:", "mysql:"): "must be a PostgreSQL URL",
    }.items():
        assert message in refusal(cli, url)
    assert "Connection refused" in refusal(cli, relay.url, "serve", "--port", "0")
    assert cli("run", "t.yaml", "--json").json["status"] == "completed"


def test_a_database_that_cannot_be_used_is_left_as_it_is(cli, postgres, database_url):
    foreign = postgres.new_database()
    with postgres.connect(foreign) as database:
        database.execute(f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'")
    as_guest = {"//stepwell:": "//guest:"}.popitem()
    assert "permission denied for schema public. Connect as the role" in refusal(cli, foreign.replace(*as_guest))
    with postgres.connect(database_url) as database:
        database.execute("GRANT SELECT ON ALL TABLES IN SCHEMA public TO guest")
    assert "this role may not read and change attempts" in refusal(cli, database_url.replace(*as_guest))
    with postgres.connect(foreign) as database:
        database.execute("CREATE TABLE orders (id int)")
    assert "not a Stepwell database. It has other tables" in refusal(cli, foreign)
    latin = postgres.new_database("TEMPLATE template0 ENCODING LATIN1")
    assert "is in LATIN1" in refusal(cli, latin)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_setting_is_never_overlooked(tmp_path, line_end, encoding):
    def found(*lines):
        (tmp_path / "stepwell.yaml").write_bytes(line_end.join(["# Ours", *lines]).encode(encoding))
        return find_database_url(tmp_path, {})

    url = "postgresql://127.0.0.1/ours"
    assert found(f"database: {url}") == found(f"database: {url}", "maxConcurrentSteps: many") == url
    assert found(f"# database: {url}") is None
    with pytest.raises(InvalidFileError, match='Did you mean "database"'):
        found(f"databse: {url}")


@pytest.mark.parametrize("value", ["[URL]", "URL: x", "{url: 'URL'}"])
@pytest.mark.parametrize(
    "url", ["u:SECRET@h/d", "u:a@SECRET@h/d", "u:SECRET" + "x" * 300 + "@h/d", "h/d?password=SECRET"], ids=range(4)
)
def test_a_mistake_in_the_setting_is_told_without_the_password(tmp_path, value, url):
    (tmp_path / "stepwell.yaml").write_text("database: " + value.replace("URL", f"postgresql://{url}"))
    with pytest.raises(InvalidFileError, match=r"stepwell\.yaml:1") as refused:
        find_database_url(tmp_path, {})
    assert "SECRET" not in str(refused.value)


def test_the_missing_extra_is_named(cli, database_url):
    cli.write("without/psycopg.py", "raise ModuleNotFoundError('psycopg')")
    cli.environment["PYTHONPATH"] = str(cli.folder / "without")
    assert "pip install 'stepwell[cluster]'" in refusal(cli, database_url)


def test_the_default_imports_nothing_of_the_cluster(cli):
    listed = cli.run(ONE_STEP, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("| ")[2].strip() for line in listed.splitlines()}
    assert "stepwell.store.sqlite" in imported
    assert [name for name in imported if any(word in name for word in ("psycopg", "temporalio", "postgres"))] == []


@pytest.mark.parametrize("is_in_file", [False, True])
def test_the_password_is_a_secret(cli, database_url, is_in_file):
    cli.write("stepwell.yaml", f"database: {database_url}" if is_in_file else "")
    cli.environment |= {} if is_in_file else {URL: database_url}
    run = cli.run(
        f"""
        steps:
          - {{id: own, script: '{{ cat stepwell.yaml; printenv {URL} || :; }} | tee /dev/stderr | cut -d: -f3-'}}
          - {{id: space, bodyKey: messaging.createSpace, extras: {{title: t}}}}
          - {{id: in_space, after: space, script: 'echo "${{{URL}-unset}}"', extras: {{spaceId: '{{{{space}}}}'}}}}
        """
    )
    assert "***@127.0.0.1" in run.json["state"]["own"]
    assert run.json["state"]["in_space"] == "unset"
    assert PASSWORD not in run.output + cli("logs", "last").output + cli("doctor", expect=None).output
    assert not [
        path
        for path in (cli.folder / ".stepwell").rglob("*")
        if path.is_file() and PASSWORD.encode() in path.read_bytes()
    ]


def test_a_workspace_is_not_split_in_either_direction(cli, elsewhere, database_url):
    cli.run(ONE_STEP)
    assert "holds 1 run, and was never moved" in refusal(cli, database_url)
    elsewhere.run(ONE_STEP)
    for command in (["runs"], ["run", "t.yaml"]):
        said = elsewhere(*command, env={URL: ""}, expect=2).stderr
        assert "this workspace is on PostgreSQL, at postgresql://stepwell@127.0.0.1" in said
    assert not (elsewhere.folder / ".stepwell/stepwell.db").exists()
