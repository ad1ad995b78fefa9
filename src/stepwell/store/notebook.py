"""What bodies keep for their next call."""

import json

from sqlalchemy import select

from stepwell.core.values import Json, encode, well_formed
from stepwell.store.database import Database
from stepwell.store.schema.runs import notes
from stepwell.store.statements import upsert

_PUT = upsert(notes, replace=True)


class SqlNotebook:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def read(self, run_id: str, step_key: str) -> dict[str, Json]:
        query = select(notes.c.name, notes.c.value).filter_by(run_id=run_id, step_key=step_key).order_by("name")
        found = await self._database.read(lambda connection: connection.execute(query).all())
        return {row.name: json.loads(row.value) for row in found}

    async def write(self, run_id: str, step_key: str, name: str, value: Json) -> None:
        row = (run_id, step_key, name, well_formed(encode(value)))
        await self._database.write(lambda connection: _PUT.run(connection, [row]))
