"""Across machines, a process shows that it is alive by holding an advisory lock, on a connection of its own.

A restart of the server frees every lock. An owner takes its own again at once, and is given time for that.
"""

import asyncio
import math
import select
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import psycopg
from sqlalchemy import Connection, text

from stepwell.adapters.files import WorkspaceFiles
from stepwell.core.errors import StoreError
from stepwell.core.records import is_on_temporal
from stepwell.engine.ports import Presence
from stepwell.store.postgres import PostgresConnector, lock_of
from stepwell.store.postgres_server import Session, hang_up

STOP_SECONDS = 10.0
"""An owner that has been without its lock for this long stops what another process would run again."""
GRACE_SECONDS = 20.0
"""For this long after a restart, an owner on another host counts as alive without its lock."""

_RETRY_SECONDS = 0.2
_FRESH_SECONDS = 0.25
_ANSWER_SECONDS = 2
_LOOK = text("""
    SELECT extract(epoch FROM now() - pg_postmaster_start_time())::float, ARRAY(
        SELECT classid::bigint << 32 | objid::bigint FROM pg_locks
        WHERE locktype = 'advisory' AND mode = 'ShareLock' AND objsubid = 1 AND granted
    )
""")


class Holder(Protocol):
    """What drives this process's runs."""

    def interrupt_bodies(self) -> None: ...

    def check_ownership(self) -> None: ...


class PostgresPresence:
    """An owner is its name in `local`, then @ and its host."""

    def __init__(
        self, connector: PostgresConnector, local: Presence, files: WorkspaceFiles, holder: Callable[[], Holder]
    ) -> None:
        self._connector = connector
        self._local = local
        self._files = files
        self._holder = holder
        self._owner: str | None = None
        self._session: Session | None = None
        self._is_closed = threading.Event()
        self._regained_at = self._started_at = self._seen_at = -math.inf
        self._held: set[int] = set()
        self._looker: threading.Thread | None = None

    @property
    def owner(self) -> str:
        if self._owner is None:
            owner = f"{self._local.owner}@{self._files.host}"
            with self._connector.errors():
                self._session = self._locked(owner)
            self._owner, loop = owner, asyncio.get_running_loop()
            threading.Thread(target=self._keep, args=(owner, loop), name="stepwell-presence", daemon=True).start()
        return self._owner

    def is_alive(self, owner: str) -> bool:
        """While the server cannot be asked, everyone is."""
        if is_on_temporal(owner):
            return False
        name = self._local_name(owner)
        if name is not None and self._local.is_alive(name):
            return True
        if lock_of(owner) in self._held and time.monotonic() - self._seen_at < _FRESH_SECONDS:
            return True
        if not self._look() or lock_of(owner) in self._held:
            return True
        is_cut_off = self._owner is not None and self._session is None
        is_early = time.monotonic() - max(self._started_at, self._regained_at) < GRACE_SECONDS
        return name is None and (is_cut_off or is_early)

    async def clean_up_after(self, owner: str) -> None:
        """Scripts on another host are out of reach."""
        if not is_on_temporal(owner) and (name := self._local_name(owner)) is not None:
            await self._local.clean_up_after(name)

    def close(self) -> None:
        self._is_closed.set()
        if (session := self._session) is not None:
            hang_up(session)

    def _local_name(self, owner: str) -> str | None:
        """One without a host is from before the workspace was moved here."""
        name, _, host = owner.partition("@")
        return name if not host or (self._files.data.exists() and host == self._files.host) else None

    def _look(self) -> bool:
        """The event loop asks, and must not hang on a silent server."""

        def query(connection: Connection) -> None:
            uptime, held = connection.execute(_LOOK).one()
            self._held, self._started_at, self._seen_at = set(held), time.monotonic() - uptime, time.monotonic()

        def look() -> None:
            with suppress(StoreError):
                self._connector.read(query)

        began = time.monotonic()
        if self._looker is None or not self._looker.is_alive():
            self._looker = threading.Thread(target=look, name="stepwell-look", daemon=True)
            self._looker.start()
            self._looker.join(_ANSWER_SECONDS)
        return self._seen_at >= began

    def _locked(self, owner: str) -> Session:
        """Shared, since the server may not have noticed yet that this process's last connection is gone."""
        session = self._connector.server.connect()
        try:
            session.execute(f"SELECT pg_advisory_lock_shared({lock_of(owner)})")
        except BaseException:
            session.close()
            raise
        return session

    def _keep(self, owner: str, loop: asyncio.AbstractEventLoop) -> None:
        def tell(action: Callable[[Holder], None]) -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(lambda: None if self._is_closed.is_set() else action(self._holder()))

        while (session := self._session) is not None:
            self._wait_until_lost(session)
            self._session = None
            session.close()
            self._regain(owner, lambda: tell(lambda holder: holder.interrupt_bodies()))
            tell(lambda holder: holder.check_ownership())

    def _wait_until_lost(self, session: Session) -> None:
        """The server says nothing unasked, except that it is closing."""
        with suppress(psycopg.Error):
            news = select.poll()
            news.register(session.fileno(), select.POLLIN)
            while not self._is_closed.is_set():
                news.poll()
                session.execute("SELECT 1")

    def _regain(self, owner: str, on_overdue: Callable[[], None]) -> None:
        due = time.monotonic() + STOP_SECONDS
        while not self._is_closed.is_set():
            with suppress(psycopg.Error, StoreError):
                session = self._locked(owner)
                self._regained_at, self._session = time.monotonic(), session
                return
            if time.monotonic() >= due:
                due += STOP_SECONDS
                on_overdue()
            self._is_closed.wait(_RETRY_SECONDS)
