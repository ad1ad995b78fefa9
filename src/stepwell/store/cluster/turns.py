"""What a turn reads and writes."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, delete, select, update

from stepwell.cluster.ports import CallChanges, Ending, Sight
from stepwell.engine.ports import Commit
from stepwell.store import rows
from stepwell.store.cluster.reports import catch_up
from stepwell.store.cluster.rows import BARE_CALLS, call_from, call_row, result_from
from stepwell.store.commits import write_commits
from stepwell.store.database import Database
from stepwell.store.graphs import GraphCache
from stepwell.store.runs import BARE_RUN, signals_after
from stepwell.store.schema.cluster import calls

_is_named = calls.c.id.in_(bindparam("ids", expanding=True))
_is_open = calls.c.ending.is_(None)
_CALLS = BARE_CALLS.where(calls.c.root_id == bindparam("run_id")).order_by(calls.c.position)
_RESULTS = select(calls.c.id, calls.c.result).where(_is_named, calls.c.result.is_not(None))
_LOSE = update(calls).where(_is_named, _is_open, calls.c.worker.is_not(None)).values(ending=Ending.LOST.value)
_REMOVE = delete(calls).where(_is_named)
_STOP = update(calls).where(calls.c.id == bindparam("call")).values(stop=bindparam("level"))
_ABANDON = (
    update(calls)
    .where(calls.c.id == bindparam("call"), _is_open, calls.c.worker.is_(None))
    .values(ending=bindparam("how"))
)


class SqlTurns:
    def __init__(self, database: Database, graphs: GraphCache) -> None:
        self._database = database
        self._graphs = graphs

    async def give_up_on(self, call_ids: Collection[str]) -> None:
        await self._database.write(lambda connection: connection.execute(_LOSE, {"ids": list(call_ids)}))

    async def look(self, root_id: str, pending: Collection[str]) -> Sight | None:
        def query(connection: Connection) -> Sight | None:
            row = connection.execute(BARE_RUN, {"run_id": root_id}).first()
            if row is None:
                return None
            found = {each.id: call_from(each) for each in connection.execute(_CALLS, {"run_id": root_id})}
            if over := [call_id for call_id in found.keys() - pending if found[call_id].ending]:
                for call_id, result in connection.execute(_RESULTS, {"ids": over}).all():
                    found[call_id].result = result_from(result, connection, self._graphs)
            unread = signals_after(connection, root_id, row.signals_read) if row.signals_sent > row.signals_read else []
            return Sight(rows.run_from(row, None), list(found.values()), unread)

        return await self._database.read(query)

    async def commit(self, commit: Commit, changes: CallChanges, /) -> bool:
        def write(connection: Connection) -> bool:
            catch_up(connection, commit.changes)
            (was_let_go,) = write_commits(connection, [commit])
            if changes.removed:
                connection.execute(_REMOVE, {"ids": changes.removed})
            for statement, values in (
                (calls.insert().inline(), [call_row(call) for call in changes.added]),
                (_STOP, [{"call": call, "level": int(stop)} for call, stop in changes.stops.items()]),
                (_ABANDON, [{"call": call, "how": how.value} for call, how in changes.abandoned.items()]),
            ):
                if values:
                    connection.execute(statement, values)
            return was_let_go

        for graph in commit.graphs:
            self._graphs.remember(graph)
        return await self._database.write(write)
