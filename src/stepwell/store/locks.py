"""A lock that all hosts of a PostgreSQL database share. The server frees it when its holder's connection ends."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from sqlalchemy import BigInteger, Connection, func, literal, select

from stepwell.core.errors import StoreError
from stepwell.store.connector import Connector

_POLL_SECONDS = 0.1


@asynccontextmanager
async def locked_in_database(connector: Connector, name: str) -> AsyncIterator[None]:
    """A restart of the server frees it too, so what it guards must at worst be done twice."""
    key = int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:8], signed=True)
    connection = await asyncio.to_thread(connector.connect)
    # Out of the pool, so that closing it ends the session, and long holders do not use the pool up.
    connection.detach()
    try:
        while not await asyncio.to_thread(_take, connector, connection, key):  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)
        yield
    finally:
        await asyncio.to_thread(_close, connector, connection)


def _take(connector: Connector, connection: Connection, key: int) -> bool:
    with connector.errors():
        return bool(connection.scalar(select(func.pg_try_advisory_lock(literal(key, BigInteger)))))


def _close(connector: Connector, connection: Connection) -> None:
    with suppress(StoreError), connector.errors():
        connection.close()
