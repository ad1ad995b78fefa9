"""Reaches a PostgreSQL server, and says what its errors mean."""

import os
import re
import socket
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from stepwell.core.errors import OutageError, StoreError, shortened
from stepwell.store import postgres_dialect
from stepwell.store.urls import name_of

Session = psycopg.Connection[Any]

_OLDEST_VERSION = 14
# Unless the URL says otherwise, this end notices within 10 seconds that the other has vanished.
_DEFAULTS = {
    "application_name": "stepwell",
    "connect_timeout": 5,
    "keepalives_idle": 4,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
    "target_session_attrs": "read-write",
}
# The server takes 30, so a process that is cut off knows it well before its locks are freed.
_SETTINGS = """
    SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 30000; SET idle_session_timeout = 0; SET lock_timeout = '120s'; SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
# A lost connection, a shutdown, a standby, a transaction that was idle for too long, a deadlock, a held lock.
_PASSING = ("08", "57P", "25006", "25P03", "40", "55P03")
_GRANT = "Connect as the role that owns the database, or grant this one its schema, tables and sequences."
_FIXES_BY_STATE = {
    "42501": _GRANT,
    "3F000": "Create the schema that search_path names, and grant it to this role.",
    "53100": "Free some disk space on the server.",
    "54000": "Use a shorter name or path.",
    "55P03": "Another program holds a lock on Stepwell's tables. End its transaction.",
    "57014": "Raise statement_timeout for this role.",
}
# A refused connection has no code.
_FIXES_BY_WORDS = {
    "password": "Check the user and the password, which may be in the URL, in PGPASSWORD or in ~/.pgpass.",
    r"database .* does not exist": "Create it, as with createdb, or correct its name.",
    r"role .* (does not exist|is not permitted)": "Check the user's name, and that it may log in.",
    "permission denied": "Grant this role CONNECT on the database.",
    "pg_hba": "Allow this host and user in the server's pg_hba.conf.",
    "read-only": "Name the primary server.",
    "too many|slots are reserved": "Raise max_connections, or run fewer processes.",
    "SSL|certificate": "Check sslmode and sslrootcert in the URL.",
    "": "Check that the server is up, and its host and port.",
}
_PREAMBLE = re.compile(r"^.*(?:failed: |FATAL: +)")


class Server:
    def __init__(self, url: str) -> None:
        self._parameters: dict[str, Any] = _DEFAULTS | _parameters_of(url) | {"client_encoding": "utf8"}
        self.name = name_of(url)

    def connect(self) -> Session:
        session = psycopg.connect(autocommit=True, **self._parameters)
        try:
            self._refuse_if_unfit(session.info)
            postgres_dialect.adapt(session)
            session.execute(_SETTINGS)
        except BaseException:
            session.close()
            raise
        return session

    def error_of(self, error: BaseException) -> StoreError:
        """Only the first line is shown, since the others can quote a value."""
        state = getattr(error, "sqlstate", None) or ""
        cause = shortened(_PREAMBLE.sub("", str(error).strip().partition("\n")[0]).rstrip("."), 300)
        is_lost = not state and isinstance(error, psycopg.OperationalError)
        if is_lost or state.startswith(_PASSING):
            fix = next(fix for words, fix in _FIXES_BY_WORDS.items() if re.search(words, cause))
            return OutageError(f"{self.name}: {cause}. {_FIXES_BY_STATE.get(state, fix)}")
        return StoreError(f"{self.name}: {cause}. {_FIXES_BY_STATE.get(state, 'Check it with: stepwell doctor')}")

    def lacking_rights(self, names: list[str]) -> StoreError:
        return StoreError(f"{self.name}: this role may not read and change {shortened(', '.join(names))}. {_GRANT}")

    def _refuse_if_unfit(self, info: psycopg.ConnectionInfo) -> None:
        if (version := info.server_version // 10_000) < _OLDEST_VERSION:
            raise StoreError(f"{self.name}: this is PostgreSQL {version}. Use {_OLDEST_VERSION} or later.")
        if (encoding := info.parameter_status("server_encoding")) != "UTF8":
            fix = "Make one with: createdb --encoding=UTF8 --template=template0"
            raise StoreError(f"{self.name}: this database is in {encoding}, which cannot hold all text. {fix}")


def hang_up(session: Session) -> None:
    """Unlike `close`, this may be done to a session that another thread waits on."""
    with suppress(psycopg.Error, OSError), socket.socket(fileno=os.dup(session.fileno())) as copy:
        copy.shutdown(socket.SHUT_RDWR)


def _parameters_of(url: str) -> dict[str, Any]:
    """libpq's own message would quote the URL, and it reads a password with @ or / in it as a host or a port."""
    with suppress(psycopg.Error, UnicodeError):
        found = conninfo_to_dict(url)
        is_split_well = "@" not in f"{found.get('host')}{found.get('dbname')}"
        if is_split_well and re.fullmatch("[0-9,]*", str(found.get("port", ""))) and url.isprintable():
            return found
    raise StoreError(
        "the database's URL cannot be read. Write it as postgresql://user:password@host:5432/name, with only libpq's "
        "parameters after a ?. In a password, write @ as %40, / as %2F, % as %25 and a space as %20."
    )
