"""Opens a workspace's PostgreSQL database.

Writers take turns under one advisory lock, as under SQLite's BEGIN IMMEDIATE, so the store's queries mean the same.
"""

import hashlib
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

import psycopg
from psycopg.pq import TransactionStatus
from sqlalchemy import Connection, create_engine, func, select, text
from sqlalchemy.dialects import registry
from sqlalchemy.exc import DBAPIError

from stepwell.core.errors import OutageError, StoreError
from stepwell.store import postgres_dialect, receipts, schema
from stepwell.store.connector import Connector
from stepwell.store.outages import LostAnswerError
from stepwell.store.postgres_server import Server, Session, hang_up
from stepwell.store.upgrade import bring_up_to_date

_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# The timeout keeps a frozen process from holding up all others for ever.
_BEGIN_WRITE = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '60s'; "
    f"SELECT pg_advisory_xact_lock({int.from_bytes(b'stepwell')})"
)
_FORBIDDEN = text(
    "SELECT DISTINCT name FROM unnest(CAST(:names AS text[])) AS name, "
    "unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) AS privilege "
    "WHERE NOT has_table_privilege(name, privilege) ORDER BY name"
)

registry.register("postgresql.stepwell", postgres_dialect.__name__, "Dialect")


def open_postgres(url: str) -> "PostgresConnector":
    """Creates or upgrades the schema as needed."""
    server = Server(url)
    # The threads that call it bound the number of connections.
    engine = create_engine("postgresql+stepwell://", creator=server.connect, pool_size=6, max_overflow=-1)
    connector = PostgresConnector(engine, _BEGIN_READ, _BEGIN_WRITE, str, server=server)
    try:
        bring_up_to_date(replace(connector, keeps_receipts=False), server.name, also=receipts.metadata)
        names = {"names": [*schema.metadata.tables, *receipts.metadata.tables]}
        if forbidden := connector.read(lambda connection: list(connection.scalars(_FORBIDDEN, names))):
            raise server.lacking_rights(forbidden)
    except BaseException:
        engine.dispose()
        raise
    return connector


def lock_of(owner: str) -> int:
    """The key of the advisory lock that a live owner shares."""
    return int.from_bytes(hashlib.sha256(owner.encode()).digest()[:8]) >> 1


@dataclass(frozen=True, kw_only=True)
class PostgresConnector(Connector):
    server: Server
    keeps_receipts: bool = True
    _busy_since: dict[Session, float] = field(default_factory=dict)

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise self.server.error_of(error.orig or error) from None
        except psycopg.Error as error:
            raise self.server.error_of(error) from None

    @contextmanager
    def transaction(self, connection: Connection, begin: str) -> Iterator[None]:
        receipt = None
        try:
            with self.errors():
                session, written = self._begin(connection, begin)
                with self._busy(session):
                    yield
                    if session.info.transaction_status is TransactionStatus.INERROR:
                        raise StoreError(f"{self.server.name}: a statement failed, so nothing was stored.")
                    receipt = written
                    session.commit()
        except OutageError as error:
            _discard(connection)
            if receipt is not None:
                raise LostAnswerError(str(error), partial(self._was_stored, receipt)) from None
            raise
        except BaseException:
            _roll_back(connection)
            raise

    def is_present(self, connection: Connection, owner: str) -> bool:
        return not connection.scalar(select(func.pg_try_advisory_xact_lock(lock_of(owner))))

    def hang_up_after(self, seconds: float) -> None:
        def watch() -> None:
            while self.engine.pool is pool or self._busy_since:  # Closing replaces the pool.
                for session, since in self._busy_since.copy().items():
                    if time.monotonic() - since > seconds:
                        hang_up(session)
                time.sleep(seconds / 10)

        pool = self.engine.pool
        threading.Thread(target=watch, name="stepwell-hang-up", daemon=True).start()

    def _begin(self, connection: Connection, begin: str) -> tuple[Session, receipts.Receipt | None]:
        """A connection from before a restart is replaced, so that a server which is up again refuses nobody."""
        while True:
            session, known = cast(Session, connection.connection.driver_connection), connection.info
            receipt = None
            if self.keeps_receipts and begin == self.begin_write:
                name, number = known.get("receipt") or (secrets.token_hex(16), 0)
                receipt = known["receipt"] = receipts.Receipt(name, number + 1)
            try:
                with self._busy(session):
                    session.execute(begin if receipt is None else f"{begin}; {receipt.statement}", prepare=False)
            except psycopg.Error:
                if not (session.broken and known.get("has_served")):
                    raise
                _discard(connection)
            else:
                known["has_served"] = True
                return session, receipt

    @contextmanager
    def _busy(self, session: Session) -> Iterator[None]:
        self._busy_since[session] = time.monotonic()
        try:
            yield
        finally:
            del self._busy_since[session]

    def _was_stored(self, receipt: receipts.Receipt) -> bool:
        """Once this has the write lock, the transaction in doubt has ended one way or the other."""
        plain = replace(self, keeps_receipts=False)
        with plain.connect() as connection, plain.transaction(connection, self.begin_write):
            return receipt.is_in(connection)


def _discard(connection: Connection) -> None:
    """Its next use connects anew."""
    connection.invalidate()
    connection.rollback()


def _roll_back(connection: Connection) -> None:
    if not connection.invalidated:
        with suppress(psycopg.Error):
            cast(Session, connection.connection.driver_connection).rollback()
            return
    _discard(connection)
