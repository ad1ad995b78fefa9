"""Keeps the code index. Every write is short, because runs wait for the same lock."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, bindparam, delete, func, select, update

from stepwell.core.durations import as_datetime
from stepwell.core.errors import ConflictError
from stepwell.domain.code import ROWS_AT_ONCE, CodeIndex, Partition, ReadFile
from stepwell.store.code_queries import SqlCodeQueries
from stepwell.store.database import Database
from stepwell.store.homes import host_of, of_index, settle
from stepwell.store.schema.cluster import homes
from stepwell.store.schema.code import code_calls, code_files, code_imports, code_partitions, code_symbols
from stepwell.store.statements import insert_or, upsert

_SYMBOLS, _CALLS, _IMPORTS = (upsert(table, replace=False) for table in (code_symbols, code_calls, code_imports))
_file = code_files.c
_SIZE = 1 + _file.symbols + _file.calls + _file.imports


class SqlCode:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.queries = SqlCodeQueries(database)

    async def partitions(self) -> list[Partition]:
        """By root."""
        query = select(code_partitions).order_by(code_partitions.c.root)
        rows = await self._database.peek(lambda connection: connection.execute(query).all())
        return [
            Partition(row.id, Path(row.root), row.repo_id, row.indexed_at and as_datetime(row.indexed_at))
            for row in rows
        ]

    async def summary(self, partition: Partition, repo_name: str | None) -> CodeIndex:
        sums = [func.coalesce(func.sum(column), 0) for column in (_file.symbols, _file.calls, _file.imports)]
        query = select(func.count(), sums[0], sums[1], sums[2], func.count(_file.note)).where(
            _file.partition_id == partition.id
        )
        files, symbols, calls, imports, notes = await self._database.read(lambda c: c.execute(query).one())
        return CodeIndex(partition.root, repo_name, files, symbols, calls, imports, notes, partition.indexed_at)

    async def host_of(self, partition_id: str) -> str | None:
        """The one that indexed it last, where several share the database."""
        return await self._database.read(lambda connection: host_of(connection, of_index(partition_id)))

    async def begin(self, root: Path, repo_id: str | None, host: str | None = None) -> str:
        """The id of the folder's partition, which is made if need be."""
        partition_id = hashlib.sha256(bytes(root)).hexdigest()[:16]

        def begin(connection: Connection) -> None:
            new = insert_or(connection.dialect, code_partitions, replace=False)
            connection.execute(new, {"id": partition_id, "root": str(root)})
            connection.execute(update(code_partitions).filter_by(id=partition_id).values(repo_id=repo_id))
            if host is not None:
                connection.execute(delete(homes).filter_by(name=of_index(partition_id)))
                settle(connection, of_index(partition_id), host)

        await self._database.write(begin)
        return partition_id

    async def finish(self, partition_id: str, now: int) -> None:
        def finish(connection: Connection) -> None:
            _require(connection, partition_id)
            connection.execute(update(code_partitions).filter_by(id=partition_id).values(indexed_at=now))

        await self._database.write(finish)

    async def known(self, partition_id: str) -> dict[str, tuple[str, str]]:
        """Each file's stamp and digest, by path."""
        query = select(_file.path, _file.stamp, _file.digest).filter_by(partition_id=partition_id)
        return await self._database.read(lambda c: {path: (stamp, digest) for path, stamp, digest in c.execute(query)})

    async def put(self, partition_id: str, files: Sequence[ReadFile], stamps: Mapping[str, str]) -> None:
        """Replaces what is known of `files`. `stamps` are the new ones of paths whose content is the same."""
        mine = _file.partition_id == partition_id
        restamp = update(code_files).where(mine, _file.path == bindparam("at")).values(stamp=bindparam("new"))

        def put(connection: Connection) -> None:
            _require(connection, partition_id)
            connection.execute(delete(code_files).where(mine, _file.path.in_([file.path for file in files])))
            for file in files:
                _insert(connection, partition_id, file)
            if stamps:
                connection.execute(restamp, [{"at": path, "new": stamp} for path, stamp in stamps.items()])

        await self._database.write(put)

    async def forget(self, partition_id: str, paths: Collection[str] | None = None) -> None:
        """Those files, or all."""
        query = select(_file.id, _file.path, _SIZE).filter_by(partition_id=partition_id)
        batch: list[int] = []
        rows = 0
        for file_id, path, size in await self._database.read(lambda connection: connection.execute(query).all()):
            if paths is None or path in paths:
                batch.append(file_id)
                rows += size
            if rows >= ROWS_AT_ONCE:
                await self._database.write(partial(_delete_files, partition_id, batch))
                batch, rows = [], 0
        await self._database.write(partial(_delete_files, partition_id, batch))

    async def drop(self, partition_id: str) -> None:
        """If it is cut short, what is left is an unfinished index. One that is gone already is no error."""
        unfinish = update(code_partitions).filter_by(id=partition_id).values(indexed_at=None)

        def drop(connection: Connection) -> None:
            connection.execute(delete(code_files).filter_by(partition_id=partition_id))
            connection.execute(delete(code_partitions).filter_by(id=partition_id))
            connection.execute(delete(homes).filter_by(name=of_index(partition_id)))

        await self._database.write(lambda connection: connection.execute(unfinish).rowcount)
        await self.forget(partition_id)
        await self._database.write(drop)


def _require(connection: Connection, partition_id: str) -> None:
    if connection.scalar(select(code_partitions.c.id).filter_by(id=partition_id)) is None:
        raise ConflictError("the index was removed while it was being built. Retry the run to build it again.")


def _insert(connection: Connection, partition_id: str, file: ReadFile) -> None:
    counts = {"symbols": len(file.symbols), "calls": len(file.calls), "imports": len(file.imports)}
    values = vars(file) | counts | {"partition_id": partition_id}
    file_id = connection.scalar(code_files.insert().returning(_file.id), values)
    _SYMBOLS.run(connection, [(file_id, at, *each, each[1].casefold()) for at, each in enumerate(file.symbols)])
    _CALLS.run(connection, [(file_id, at, *each) for at, each in enumerate(file.calls)])
    _IMPORTS.run(connection, [(file_id, at, *each) for at, each in enumerate(file.imports)])


def _delete_files(partition_id: str, ids: Sequence[int], connection: Connection) -> None:
    connection.execute(delete(code_files).where(_file.partition_id == partition_id, _file.id.in_(ids)))
