"""What passes between the processes that start runs and the workers that drive them."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, bindparam, exists, select, update

from stepwell.core.graph import Graph
from stepwell.core.ledger import Changes
from stepwell.core.records import HANDED_OVER, is_on_temporal
from stepwell.engine.ports import Commit
from stepwell.store.agenda import owners_of_runs
from stepwell.store.commits import write_commits
from stepwell.store.database import Database
from stepwell.store.events import workspace_id
from stepwell.store.graphs import GraphCache
from stepwell.store.history import bare_records
from stepwell.store.runs import find_bare_run
from stepwell.store.schema.admission import places
from stepwell.store.schema.cluster import calls
from stepwell.store.schema.runs import runs

_unowned, _has_mail = runs.c.owner.is_(None), runs.c.signals_sent > runs.c.signals_read
_is_due = _unowned & (runs.c.wake_at <= bindparam("now"))
_is_run = runs.c.id == bindparam("run")

_MARKS = select(runs.c.id, runs.c.owner, runs.c.signals_sent, runs.c.wake_at).where(runs.c.finished_at.is_(None))
_IN_NEED = _MARKS.where(runs.c.owner == HANDED_OVER).union_all(_MARKS.where(_has_mail), _MARKS.where(_is_due))
_is_untaken = (runs.c.owner == HANDED_OVER) | (_unowned & _has_mail) | _is_due
_AWAITS_WORKER = select(exists().where(_is_run, runs.c.finished_at.is_(None), _is_untaken))
_TAKE_ENDED = update(runs).where(_is_run, runs.c.finished_at == bindparam("ended_at")).values(owner=HANDED_OVER)
_is_going = runs.c.finished_at.is_(None) & (~_unowned | _has_mail | _is_due)
_own_place = places.alias()
_line = select(_own_place.c.line).where(_own_place.c.run_id == bindparam("run"), ~_own_place.c.is_admitted)
_holders = select(places.c.run_id).where(places.c.line == _line.scalar_subquery(), places.c.is_admitted)
_IS_GOING = select(exists().where(_is_run, _is_going) | exists().where(runs.c.id.in_(_holders), _is_going))
_CHILD_IDS = (
    select(runs.c.id).where(runs.c.root_id == bindparam("run"), runs.c.parent_id.is_not(None)).order_by(runs.c.position)
)


class SqlHandOvers:
    def __init__(self, database: Database, graphs: GraphCache) -> None:
        self._database = database
        self._graphs = graphs

    async def workspace_id(self) -> str:
        return await self._database.write(workspace_id)

    async def reopen(self, ended_at: int, commit: Commit) -> bool:
        def reopen(connection: Connection) -> bool:
            is_taken = connection.execute(_TAKE_ENDED, {"run": commit.root.id, "ended_at": ended_at}).rowcount == 1
            if is_taken:
                write_commits(connection, [commit])
            return is_taken

        return await self._database.write(reopen)

    async def in_need_of_a_turn(self, now: int) -> dict[str, object]:
        found = await self._database.read(lambda connection: connection.execute(_IN_NEED, {"now": now}).all())
        return {row.id: tuple(row) for row in found if row.owner is None or is_on_temporal(row.owner)}

    async def awaits_worker(self, root_id: str, now: int) -> bool:
        """Whether it could go on, and no workflow has taken it up."""
        return bool(await self._database.read(lambda c: c.scalar(_AWAITS_WORKER, {"run": root_id, "now": now})))

    async def held_by_workflows(self) -> Sequence[str]:
        owners = await self._database.read(owners_of_runs)
        return [run_id for run_id, owner in owners.items() if is_on_temporal(owner)]

    async def awaited_queues(self) -> set[tuple[str, str | None]]:
        """The queue and the host of each call that no worker has begun."""
        query = select(calls.c.queue, calls.c.host).where(calls.c.worker.is_(None)).distinct()
        return await self._database.read(
            lambda connection: {(row.queue, row.host) for row in connection.execute(query)}
        )

    async def is_going(self, root_id: str, now: int) -> bool:
        return bool(await self._database.read(lambda c: c.scalar(_IS_GOING, {"run": root_id, "now": now})))

    async def progress(self, root_id: str, skipped: Collection[str]) -> list[tuple[Graph, Changes]]:
        def query(connection: Connection) -> list[tuple[Graph, Changes]]:
            run_ids = [root_id, *connection.scalars(_CHILD_IDS, {"run": root_id})]
            found = (find_bare_run(connection, each) for each in run_ids if each not in skipped)
            return [
                (
                    self._graphs.load(connection, run.definition_digest),
                    Changes(run, False, True, bare_records(connection, run.id), []),
                )
                for run in found
                if run is not None
            ]

        return await self._database.read(query)
