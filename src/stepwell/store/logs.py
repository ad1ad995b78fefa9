"""The logs of a database that several hosts share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection, select

from stepwell.core import limits
from stepwell.domain.logs import Addition, LogName, note_of_gap
from stepwell.store.connector import Connector
from stepwell.store.database import Database
from stepwell.store.log_writing import CHUNK_BYTES, Extent, among, append, extents_of, name_in
from stepwell.store.schema.hosts import log_chunks

_SHORT_BYTES = 16 * 1024
_chunk = log_chunks.c


@dataclass(frozen=True, slots=True)
class SqlLog:
    """A `KeptLog`."""

    connector: Connector
    name: LogName
    size: int
    gap: range
    whole: bytes | None = None
    """Of a short one that was read as it was measured."""

    def read(self, offset: int, most: int = limits.MIB) -> tuple[bytes, int]:
        if offset in self.gap:
            return note_of_gap(offset, self.gap.stop)
        stop = min(offset + most, self.gap.start if self.gap and offset < self.gap.start else self.size)
        if offset >= stop:
            return b"", offset
        if self.whole is not None:
            return self.whole[offset:stop], stop
        return self.connector.read(partial(self._between, offset, stop))

    def _between(self, offset: int, stop: int, connection: Connection) -> tuple[bytes, int]:
        near = _chunk.start.between(offset - CHUNK_BYTES + 1, stop - 1)
        query = select(_chunk.start, _chunk.data).where(among(log_chunks, [self.name]), near).order_by(_chunk.start)
        data = bytearray()
        for start, piece in connection.execute(query):
            if start <= (at := offset + len(data)):
                data += piece[at - start : stop - start]
        if not data and offset in (gap := _gap(extents_of(connection, [self.name]).get(self.name, Extent()))):
            return note_of_gap(offset, gap.stop)  # It has grown since it was measured.
        return bytes(data), offset + len(data)


class SqlLogs:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def append(self, batch: int, additions: Sequence[Addition]) -> None:
        await self._database.write(lambda connection: append(connection, batch, additions))

    def measure(self, connection: Connection, name: LogName) -> SqlLog:
        return self._log(name, extents_of(connection, [name]).get(name, Extent()))

    async def with_news(self, offsets: Mapping[LogName, int]) -> dict[LogName, SqlLog]:
        """Those that go on past their offset. Short ones are read at once, so a fan-out costs no query an item."""

        def query(connection: Connection) -> dict[LogName, SqlLog]:
            grown = {name: each for name, each in extents_of(connection, offsets).items() if each.size > offsets[name]}
            pieces = defaultdict(list)
            if short := [name for name, each in grown.items() if each.size <= _SHORT_BYTES and not _gap(each)]:
                found = select(log_chunks).where(among(log_chunks, short)).order_by(_chunk.start)
                for row in connection.execute(found):
                    pieces[name_in(row)].append(row.data)
            return {name: self._log(name, each, b"".join(pieces[name]) or None) for name, each in grown.items()}

        return await self._database.read(query) if offsets else {}

    def _log(self, name: LogName, extent: Extent, whole: bytes | None = None) -> SqlLog:
        return SqlLog(self._database.connector, name, extent.size, _gap(extent), whole)


def _gap(extent: Extent) -> range:
    return range(limits.LOG_END_BYTES, extent.kept_from)
