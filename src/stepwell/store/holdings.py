"""Which folders a host has to remove once their run or their space has gone.

A sweep acts on these rows alone, so a folder that belongs to another database is never taken for a leftover.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from sqlalchemy import Connection, delete, exists, func, or_, select

from stepwell.core.records import StepKey
from stepwell.store import rows
from stepwell.store.database import Database
from stepwell.store.homes import of_run, of_space, settle
from stepwell.store.schema.cluster import homes
from stepwell.store.schema.hosts import holdings
from stepwell.store.schema.runs import runs, steps
from stepwell.store.schema.spaces import checkouts, spaces
from stepwell.store.statements import upsert

_IDS_PER_STATEMENT = 500
_HOLD = upsert(holdings, replace=False)
_RUN, _SPACE = of_run(""), of_space("")


class SqlHoldings:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def note_runs(self, host: str, run_ids: Iterable[str]) -> None:
        """The host has a folder under each of these names. Those that are of no run here are passed over."""

        def unnoted(connection: Connection) -> list[tuple[str, str]]:
            noted = set(connection.scalars(select(holdings.c.name).filter_by(host=host)))
            new = _portions([each for each in run_ids if of_run(each) not in noted])
            known = (connection.scalars(select(runs.c.id).where(runs.c.id.in_(some))) for some in new)
            return [(host, of_run(each)) for some in known for each in some]

        if found := await self._database.read(unnoted):
            await self._database.write(lambda connection: _HOLD.run(connection, found))

    async def gone(self, host: str) -> tuple[list[str], list[str]]:
        """The ids of the runs, and of the spaces, that are no longer stored and of which the host has folders."""
        return await self._database.read(partial(_gone, host))

    async def release(self, host: str, names: Sequence[str]) -> None:
        def release(connection: Connection) -> None:
            for some in _portions(names):
                connection.execute(delete(holdings).filter_by(host=host).where(holdings.c.name.in_(some)))

        if names:
            await self._database.write(release)


def hold(connection: Connection, host: str, name: str) -> None:
    _HOLD.run(connection, [(host, name)])


def leave_runs_to_their_hosts(connection: Connection, root_ids: Sequence[str]) -> None:
    """For a prune, before it removes the runs."""
    names = [*map(of_run, root_ids)]
    for name, host in connection.execute(select(homes).where(homes.c.name.in_(names))).all():
        root_id = name.removeprefix(_RUN)
        below = connection.scalars(select(runs.c.id).where(runs.c.root_id == root_id, runs.c.parent_id.is_not(None)))
        _HOLD.run(connection, [(host, of_run(each)) for each in (root_id, *below)])
    connection.execute(delete(homes).where(homes.c.name.in_(names)))


def settle_all(connection: Connection, host: str, with_folders: Sequence[str]) -> None:
    """Makes the host the home of the runs that have these folders, and of every space with files, and of its run."""
    has_files = or_(exists().where(checkouts.c.space_id == spaces.c.id), spaces.c.folder.startswith(".stepwell/"))
    found = connection.execute(select(spaces.c.id, spaces.c.run_id).where(has_files)).all()
    for space_id, _ in found:
        settle(connection, of_space(space_id), host)
    for some in _portions([*with_folders, *(run_id for _, run_id in found)]):
        for root_id in connection.scalars(select(runs.c.root_id).where(runs.c.id.in_(some)).distinct()).all():
            settle(connection, of_run(root_id), host)


def step_keys(connection: Connection, run_id: str) -> list[StepKey]:
    found = connection.execute(select(steps.c.step_id, steps.c.item).filter_by(run_id=run_id))
    return [rows.key_of(step_id, item) for step_id, item in found]


def _gone(host: str, connection: Connection) -> tuple[list[str], list[str]]:
    found = []
    for prefix, table in ((_RUN, runs), (_SPACE, spaces)):
        named = func.substr(holdings.c.name, len(prefix) + 1)
        is_gone = holdings.c.name.startswith(prefix) & ~exists().where(table.c.id == named)
        found.append(list(connection.scalars(select(named).where(holdings.c.host == host, is_gone))))
    return found[0], found[1]


def _portions(names: Sequence[str]) -> Iterator[Sequence[str]]:
    """Without what a database could not hold, which a folder's name can be."""
    sound = [name for name in names if name.isascii() and name.isprintable()]
    return (sound[start : start + _IDS_PER_STATEMENT] for start in range(0, len(sound), _IDS_PER_STATEMENT))
