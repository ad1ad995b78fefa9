"""Which Temporal server a workspace is on. Every engine asks, so this loads nothing of `cluster`."""

from typing import NamedTuple

from sqlalchemy import Connection, delete, func, null, select, update

from stepwell.core.errors import ConflictError, counted
from stepwell.core.records import HANDED_OVER
from stepwell.store.schema.cluster import calls, temporal_server
from stepwell.store.schema.runs import runs

TO_LEAVE = "To leave that server, stop the workspace's workers and servers, and run: stepwell migrate --off-temporal"


class TemporalServer(NamedTuple):
    namespace_id: str
    address: str
    namespace: str

    def is_the_same_as(self, other: "TemporalServer") -> bool:
        """A server may have several addresses, and one that has lost its data has a new id."""
        return self.namespace_id == other.namespace_id or self[1:] == other[1:]

    def __str__(self) -> str:
        return f'Temporal at {self.address}, in the namespace "{self.namespace}"'


def recorded_server(connection: Connection) -> TemporalServer | None:
    row = connection.execute(select(temporal_server)).first()
    return None if row is None else TemporalServer(*row)


def join(connection: Connection, server: TemporalServer) -> None:
    known = recorded_server(connection)
    if known is not None and known.namespace_id == server.namespace_id:
        return
    if known is not None and not known.is_the_same_as(server):
        raise ConflictError(f"this workspace is on {known}, and stepwell.yaml names {server}. Correct it. {TO_LEAVE}")
    connection.execute(delete(temporal_server))
    connection.execute(temporal_server.insert(), server._asdict())


def leave(connection: Connection, now: int, *, force: bool) -> int:
    """Leaves the runs that workflows had as a crash would, and counts them."""
    if not force and (busy := connection.scalar(select(func.count(calls.c.root_id.distinct())))):
        raise ConflictError(
            f"workers have steps of {counted(busy, 'run')} on offer or in hand. Let those finish or cancel them. "
            "With --force, each such step counts as cut off by a crash."
        )
    connection.execute(delete(calls))
    connection.execute(delete(temporal_server))
    held = update(runs).where(runs.c.owner.startswith(HANDED_OVER))
    return connection.execute(held.values(owner=null(), wake_at=now)).rowcount
