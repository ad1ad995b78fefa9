"""Spaces and their checkouts. `root` is the workspace's folder, to which stored paths are relative."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, select, update

from stepwell.core.durations import as_datetime, as_epoch_ms
from stepwell.core.errors import ConflictError, OutageError
from stepwell.domain.spaces import Checkout, Space, SpaceStatus
from stepwell.store.database import Database
from stepwell.store.events import publish
from stepwell.store.holdings import hold
from stepwell.store.homes import of_run, of_space, settle
from stepwell.store.messages import SqlMessages
from stepwell.store.repos import stored_path
from stepwell.store.schema.cluster import homes
from stepwell.store.schema.runs import runs
from stepwell.store.schema.spaces import checkouts, memories, messages, spaces
from stepwell.store.space_uses import SqlSpaceUses

_MOST_REMEMBERED = 10_000
_HOST = select(homes.c.host).where(homes.c.name == of_space("") + spaces.c.id).scalar_subquery().label("host")


class SqlSpaces:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.messages = SqlMessages(database)
        self.uses = SqlSpaceUses(database)
        self._last_seen: dict[str, Space | None] = {}

    async def find(self, space_id: str, root: Path) -> Space | None:
        return await self._database.peek(partial(_one, space_id, root))

    def find_now(self, space_id: str, root: Path) -> Space | None:
        """For the event loop: two lookups by key, which no writer blocks. In an outage, it is as it was last seen."""
        try:
            space = self._database.connector.read(partial(_one, space_id, root))
        except OutageError:
            if (space := self._last_seen.get(space_id)) is None:
                raise
            return space
        if len(self._last_seen) >= _MOST_REMEMBERED:
            self._last_seen = {}
        self._last_seen[space_id] = space
        return space

    async def starting_with(self, prefix: str, limit: int, root: Path) -> list[Space]:
        query = select(spaces).where(spaces.c.id.startswith(prefix, autoescape=True)).order_by(spaces.c.id)
        query = query.limit(limit)
        return await self._database.read(partial(_spaces, query, root))

    async def newest(self, limit: int, before: tuple[int, str] | None, root: Path) -> list[Space]:
        """`before` is a space's time and id, so it keeps its place when that space is deleted."""
        created_at = spaces.c.created_at
        query = select(spaces).order_by(created_at.desc(), spaces.c.id.desc()).limit(limit)
        if before is not None:
            query = query.where(created_at <= before[0], (created_at < before[0]) | (spaces.c.id < before[1]))
        return await self._database.read(partial(_spaces, query, root))

    async def on_disk(self, root: Path) -> list[Space]:
        """Those that have worktrees, oldest first."""
        query = select(spaces).where(spaces.c.id.in_(select(checkouts.c.space_id)))
        query = query.order_by(spaces.c.created_at, spaces.c.id)
        return await self._database.read(partial(_spaces, query, root))

    async def add(self, space: Space, root: Path) -> None:
        await self._database.write(partial(_add, space, root))

    async def mark_open(self, space_id: str) -> bool:
        """False if someone has begun to delete it."""
        change = update(spaces).filter_by(id=space_id, status="opening").values(status="open")
        return await self._database.write(lambda connection: connection.execute(change).rowcount > 0)

    async def mark_closing(self, space_id: str) -> None:
        change = update(spaces).filter_by(id=space_id).values(status="closing")
        await self._database.write(lambda connection: connection.execute(change).rowcount)

    async def forget_checkouts(self, space_id: str) -> None:
        change = delete(checkouts).filter_by(space_id=space_id)
        await self._database.write(lambda connection: connection.execute(change).rowcount)

    async def forget(self, space_id: str) -> None:
        """For a space that never opened, of which nobody has heard."""
        await self._database.write(partial(_remove, space_id))

    async def delete(self, space_id: str, cause: str | None, now: int, *, left_on: str | None = None) -> None:
        """`left_on` is a host that still has its worktrees, and will sweep them."""

        def remove(connection: Connection) -> None:
            if left_on is not None and (left := _one(space_id, Path(), connection)):
                hold(connection, left_on, "space", space_id, [each.to_json() for each in left.checkouts])
            if _remove(space_id, connection):
                publish(connection, "SpaceDeleted", {"space_id": space_id}, cause, now)

        await self._database.write(remove)


def open_copy(connection: Connection, space: Space, root: Path) -> None:
    """One with checkouts has been on record as opening while they were made."""
    is_opening = connection.scalar(select(spaces.c.status).filter_by(id=space.id).with_for_update()) == "opening"
    if space.checkouts and not is_opening:
        raise ConflictError(f"space {space.id} was deleted while it was being copied. Fork the run again.")
    _remove(space.id, connection)
    _add(space, root, connection)


def _add(space: Space, root: Path, connection: Connection) -> None:
    own = {"folder": stored_path(space.folder, root), "created_at": as_epoch_ms(space.created_at)}
    plain = {name: value for name, value in vars(space).items() if name in spaces.c}
    connection.execute(spaces.insert(), plain | own | {"last_message": 0, "is_freed": False})
    for number, each in enumerate(space.checkouts):
        paths = {"path": stored_path(each.path, root), "repo_path": stored_path(each.repo_path, root)}
        connection.execute(checkouts.insert(), vars(each) | paths | {"space_id": space.id, "number": number})
    if space.host is not None:
        connection.execute(delete(homes).filter_by(name=of_space(space.id)))
        settle(connection, of_space(space.id), space.host)
        # Its run's later steps will work in it.
        if root_id := connection.scalar(select(runs.c.root_id).filter_by(id=space.run_id)):
            settle(connection, of_run(root_id), space.host)


def _remove(space_id: str, connection: Connection) -> bool:
    connection.execute(select(spaces.c.id).filter_by(id=space_id).with_for_update()).all()
    for table in (memories, messages, checkouts):
        connection.execute(delete(table).filter_by(space_id=space_id))
    connection.execute(delete(homes).filter_by(name=of_space(space_id)))
    return connection.execute(delete(spaces).filter_by(id=space_id)).rowcount > 0


def _one(space_id: str, root: Path, connection: Connection) -> Space | None:
    return next(iter(_spaces(select(spaces).filter_by(id=space_id), root, connection)), None)


def _spaces(query: Select[Any], root: Path, connection: Connection) -> list[Space]:
    rows = connection.execute(query.add_columns(_HOST)).all()
    of_these = select(checkouts).where(checkouts.c.space_id.in_(query.with_only_columns(spaces.c.id).correlate(None)))
    by_space = defaultdict(list)
    for row in connection.execute(of_these.order_by(*checkouts.primary_key)):
        repo = (row.repo_id, root / row.repo_path, row.repo_full_name)
        by_space[row.space_id].append(Checkout(root / row.path, *repo, row.start_commit, row.branch, row.pr_number))
    return [_space(row, by_space[row.id], root) for row in rows]


def _space(row: Row[Any], own: list[Checkout], root: Path) -> Space:
    status: SpaceStatus = "freed" if row.is_freed and row.status == "open" else row.status
    head = (row.id, row.title, row.mode, status)
    source = (row.run_id, as_datetime(row.created_at))
    return Space(*head, root / row.folder, tuple(own), row.slack_channel, *source, row.host)
