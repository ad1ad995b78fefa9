"""Which host has the files of a run, a space or an indexed folder."""

from sqlalchemy import Connection, bindparam, select

from stepwell.store.database import Database
from stepwell.store.schema.cluster import homes
from stepwell.store.statements import upsert

_HOST = select(homes.c.host).where(homes.c.name == bindparam("name"))
_SETTLE = upsert(homes, replace=False)


def of_run(root_id: str) -> str:
    return f"run:{root_id}"


def of_space(space_id: str) -> str:
    return f"space:{space_id}"


def of_index(partition_id: str) -> str:
    return f"code:{partition_id}"


def host_of(connection: Connection, name: str) -> str | None:
    host: str | None = connection.scalar(_HOST, {"name": name})
    return host


def settle(connection: Connection, name: str, host: str) -> str:
    """The first host stands, and is what this gives."""
    _SETTLE.run(connection, [(name, host)])
    return host_of(connection, name) or host


class SqlHomes:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def host_of(self, name: str) -> str | None:
        return await self._database.read(lambda connection: host_of(connection, name))

    async def host_of_run(self, root_id: str) -> str | None:
        return await self.host_of(of_run(root_id))

    async def settle(self, name: str, host: str) -> str:
        return await self.host_of(name) or await self._database.write(lambda connection: settle(connection, name, host))
