from contextlib import closing

import pytest

from tests.postgres.relay import Relay
from tests.server.conftest import serve  # noqa: F401
from tests.support.cli import Cli

URL = "STEPWELL_DATABASE_URL"


@pytest.fixture
def shared(cli, database_url):
    """`cli`, on PostgreSQL."""
    cli.environment[URL] = database_url
    return cli


@pytest.fixture
def elsewhere(tmp_path, database_url):
    """Another host of the same workspace."""
    (folder := tmp_path / "elsewhere").mkdir()
    with closing(Cli(folder, folder)) as other:
        other.environment[URL] = database_url
        yield other


@pytest.fixture
def relay(postgres, database_url):
    with closing(Relay(postgres, database_url)) as relay:
        yield relay


def held(name, more=""):
    """A step that notes each start and its own process, and then waits for the file `go`."""
    return f"{{id: {name}, script: 'echo $$ >> {name}; until [ -e go ]; do sleep 0.02; done; echo done'{more}}}"


def starts(cli, name):
    return [int(line) for line in (cli.read(name) or "").split()]


ONCE = ", extras: {idempotent: false}"
