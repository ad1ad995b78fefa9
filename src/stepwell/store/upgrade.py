"""Creates the schema, or migrates an older one. Alembic loads only for the latter."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Column, Connection, MetaData, PrimaryKeyConstraint, String, Table, inspect, select

from stepwell.core.errors import StoreError
from stepwell.store import schema
from stepwell.store.connector import Connector

MIGRATIONS = Path(__file__).with_name("migrations")

_versions = Table(
    "alembic_version",
    MetaData(),
    Column("version_num", String(32), nullable=False),
    PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


def bring_up_to_date(
    connector: Connector, name: str, prepare: Sequence[str] = (), also: MetaData | None = None
) -> None:
    """All in one transaction. An empty database gets `prepare` first, outside it, and the tables of `also`."""
    with connector.errors(), connector.engine.connect() as connection:
        revision = _revision_of(connection, name)
        if revision == schema.REVISION:
            return
        if revision is None:
            driver: Any = connection.connection.driver_connection
            for statement in prepare:
                driver.execute(statement)
        with connector.transaction(connection, connector.begin_write):
            # Another process may have got there first.
            revision = _revision_of(connection, name)
            if revision is None:
                schema.metadata.create_all(connection, checkfirst=False)
                if also is not None:
                    also.create_all(connection, checkfirst=False)
                _versions.create(connection)
                connection.execute(_versions.insert().values(version_num=schema.REVISION))
            elif revision != schema.REVISION:
                migrate(connection)


def migrate(connection: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


def _revision_of(connection: Connection, name: str) -> str | None:
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    revision: str | None = connection.scalar(select(_versions)) if _versions.name in tables else None
    if revision is None:
        is_file = connection.dialect.name == "sqlite"
        fix = "Move it away, or choose another workspace." if is_file else "It has other tables. Name an empty one."
        raise StoreError(f"{name}: this is not a Stepwell database. {fix}")
    if not revision.isdecimal() or int(revision) > int(schema.REVISION):
        raise StoreError(
            f"{name}: this database is from a newer version of Stepwell (format {revision}; this one reads up to "
            f"{schema.REVISION}). Upgrade Stepwell. Nothing was changed."
        )
    return revision
