import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.cli import Cli
from tests.support.github_fixture import github  # noqa: F401
from tests.support.isolation import isolate_this_process
from tests.support.office import Office
from tests.support.postgres import IS_EVERYWHERE, Postgres
from tests.support.temporal import Temporal

isolate_this_process()

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path, request):
    folder, home = tmp_path / "workspace", tmp_path / "home"
    folder.mkdir()
    home.mkdir()
    cli = Cli(folder, home)
    if IS_EVERYWHERE and not request.node.get_closest_marker("own_database"):
        cli.environment["STEPWELL_DATABASE_URL"] = request.getfixturevalue("database_url")
    yield cli
    cli.close()


@pytest.fixture
def office(cli, monkeypatch):
    """The providers' SDKs read the process's own environment and home."""
    for name in [name for name in os.environ if not name.startswith(("CI", "PYTEST_"))]:
        monkeypatch.delenv(name)
    for name, value in cli.environment.items():
        monkeypatch.setenv(name, value)
    with Office(cli) as office:
        yield office


@pytest.fixture(scope="session")
def postgres():
    """A test that stops it starts it again."""
    with Postgres() as server:
        yield server


@pytest.fixture
def database_url(postgres):
    """Of a PostgreSQL database that has Stepwell's tables, and nothing in them."""
    with postgres.lent_database() as url:
        yield url


@pytest.fixture(scope="session")
def temporal():
    with Temporal() as server:
        yield server


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program that a test needs, so a skip there would hide a fault."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr[2]}"
    return report
