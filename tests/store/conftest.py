import pytest

from stepwell.store.postgres import open_postgres
from stepwell.store.sqlite import open_sqlite
from stepwell.store.stores import Stores


@pytest.fixture(params=["sqlite", "postgresql"])
def stores(request, tmp_path):
    is_sqlite = request.param == "sqlite"
    connector = open_sqlite(tmp_path / "s.db") if is_sqlite else open_postgres(request.getfixturevalue("database_url"))
    stores = Stores(connector)
    yield stores
    stores.close()
