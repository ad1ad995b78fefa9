"""Opens a workspace's PostgreSQL database."""

from functools import partial
from typing import Any

import psycopg
from sqlalchemy import create_engine
from sqlalchemy.dialects import registry

from stepwell.store import postgres_dialect
from stepwell.store.connector import Connector
from stepwell.store.upgrade import bring_up_to_date

_WRITE_LOCK = int.from_bytes(b"stepwell")

registry.register("postgresql.stepwell", postgres_dialect.__name__, "Dialect")


def open_postgres(url: str) -> Connector:
    """Creates or upgrades the schema as needed."""
    engine = create_engine(
        "postgresql+stepwell://", creator=partial(_connect, url), pool_size=4, max_overflow=4, pool_pre_ping=True
    )
    begin_write = f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
    connector = Connector(
        engine, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", begin_write, "PostgreSQL: {}".format
    )
    try:
        bring_up_to_date(connector, "PostgreSQL")
    except BaseException:
        engine.dispose()
        raise
    return connector


def _connect(url: str) -> psycopg.Connection[Any]:
    connection = psycopg.connect(url, autocommit=True, client_encoding="utf8", connect_timeout=5)
    postgres_dialect.adapt(connection)
    return connection
