"""What each host has to remove from its disk.

A sweep acts on these rows alone, so a folder that belongs to another database is never taken for a leftover.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, TypeAlias

from sqlalchemy import Connection, delete, exists, func, select

from stepwell.core.values import Json, encode
from stepwell.store.database import Database
from stepwell.store.homes import of_run
from stepwell.store.schema.cluster import homes
from stepwell.store.schema.hosts import holdings
from stepwell.store.schema.runs import runs
from stepwell.store.statements import upsert

Kind: TypeAlias = Literal["run", "space", "cleanup"]

_IDS_PER_STATEMENT = 500
_HOLD = upsert(holdings, replace=True)
_RUN = of_run("")


@dataclass(frozen=True)
class Chores:
    run_ids: list[str] = field(default_factory=list)
    """Of runs that are no longer stored."""
    checkouts: dict[str, Json] = field(default_factory=dict)
    """By space, of those that were deleted from another host."""
    orders: dict[str, Json] = field(default_factory=dict)
    """By space, of the cleanups that have left it to this host."""


class SqlHoldings:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def note_runs(self, host: str, run_ids: Iterable[str]) -> None:
        """The host has a folder under each of these names. Those that are of no run here are passed over."""

        def unnoted(connection: Connection) -> list[tuple[str, str, None]]:
            noted = set(connection.scalars(select(holdings.c.name).filter_by(host=host)))
            new = in_portions([each for each in run_ids if of_run(each) not in noted])
            known = (connection.scalars(select(runs.c.id).where(runs.c.id.in_(some))) for some in new)
            return [(host, of_run(each), None) for some in known for each in some]

        if found := await self._database.read(unnoted):
            await self._database.write(lambda connection: _HOLD.run(connection, found))

    async def leave_cleanup(self, host: str, space_id: str, order: Json) -> None:
        await self._database.write(lambda connection: hold(connection, host, "cleanup", space_id, order))

    async def chores_of(self, host: str) -> Chores:
        return await self._database.read(partial(_chores, host))

    async def release(self, host: str, kind: Kind, ids: Sequence[str]) -> None:
        def release(connection: Connection) -> None:
            for some in in_portions([f"{kind}:{each}" for each in ids]):
                connection.execute(delete(holdings).filter_by(host=host).where(holdings.c.name.in_(some)))

        if ids:
            await self._database.write(release)


def hold(connection: Connection, host: str, kind: Kind, its_id: str, detail: Json) -> None:
    _HOLD.run(connection, [(host, f"{kind}:{its_id}", encode(detail))])


def leave_runs_to_their_hosts(connection: Connection, root_ids: Sequence[str]) -> None:
    """For a prune, before it removes the runs."""
    are_theirs = homes.c.name.in_([*map(of_run, root_ids)])
    for name, host in connection.execute(select(homes).where(are_theirs)).all():
        root_id = name.removeprefix(_RUN)
        below = connection.scalars(select(runs.c.id).where(runs.c.root_id == root_id, runs.c.parent_id.is_not(None)))
        _HOLD.run(connection, [(host, of_run(each), None) for each in (root_id, *below)])
    connection.execute(delete(homes).where(are_theirs))


def in_portions(names: Sequence[str]) -> Iterator[Sequence[str]]:
    """Without what a database could not hold, which a folder's name can be."""
    sound = [name for name in names if name.isascii() and name.isprintable()]
    return (sound[start : start + _IDS_PER_STATEMENT] for start in range(0, len(sound), _IDS_PER_STATEMENT))


def _chores(host: str, connection: Connection) -> Chores:
    is_of_a_stored_run = exists().where(runs.c.id == func.substr(holdings.c.name, len(_RUN) + 1))
    chores = Chores()
    for row in connection.execute(select(holdings).filter_by(host=host).where(~is_of_a_stored_run)):
        kind, _, its_id = row.name.partition(":")
        if kind == "run":
            chores.run_ids.append(its_id)
        else:
            (chores.checkouts if kind == "space" else chores.orders)[its_id] = json.loads(row.detail)
    return chores
