"""Two workspace folders with one database are two hosts."""

import pytest

from tests.spaces.project import Project
from tests.support.cli import Cli


class Host(Project):
    def __init__(self, folder, url):
        (folder / "workspace").mkdir(parents=True)
        super().__init__(Cli(folder / "workspace", folder))
        self.url = url
        self.configure(database=url)
        self.data = self.folder / ".stepwell"

    @property
    def runtime(self):
        return self.workspace._runtime

    @property
    def name(self):
        return self.runtime.files.host

    async def log(self, run_id, step=None):
        return "".join([piece.text async for piece in self.workspace.runs.logs(run_id, step)])


@pytest.fixture
def url(postgres):
    return postgres.new_database()


@pytest.fixture
def sql(postgres, url):
    """Gives the first column of what a statement returns."""

    def first_column(statement):
        with postgres.connect(url) as connection:
            return [row[0] for row in connection.execute(statement)]

    return first_column


async def _host(folder, url):
    host = Host(folder, url)
    yield host
    await host.close()
    host.cli.close()


@pytest.fixture
async def one(tmp_path, url):
    async for host in _host(tmp_path / "one", url):
        yield host


@pytest.fixture
async def two(tmp_path, url):
    async for host in _host(tmp_path / "two", url):
        yield host
