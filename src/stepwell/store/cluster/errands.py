"""The requests and answers of errands, which hold values and so do not pass through Temporal."""

import json

from sqlalchemy import Connection, delete, select, update

from stepwell.core.values import Json, encode
from stepwell.store.database import Database
from stepwell.store.schema.cluster import errands

_KEPT_MS = 86_400_000


class SqlErrands:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, errand_id: str, request: Json, now: int) -> None:
        """Also removes those whose asker did not live to."""

        def add(connection: Connection) -> None:
            connection.execute(delete(errands).where(errands.c.asked_at < now - _KEPT_MS))
            connection.execute(errands.insert(), {"id": errand_id, "asked_at": now, "request": encode(request)})

        await self._database.write(add)

    async def request(self, errand_id: str) -> Json:
        text = await self._database.read(lambda c: c.scalar(select(errands.c.request).filter_by(id=errand_id)))
        return text and json.loads(text)

    async def answer(self, errand_id: str, answer: Json) -> None:
        await self._database.write(
            lambda c: c.execute(update(errands).filter_by(id=errand_id), {"answer": encode(answer)})
        )

    async def take_answer(self, errand_id: str) -> Json:
        """`None` if there is none. No worker begins the errand after this."""

        def take(connection: Connection) -> str | None:
            text: str | None = connection.scalar(select(errands.c.answer).filter_by(id=errand_id))
            connection.execute(delete(errands).filter_by(id=errand_id))
            return text

        text = await self._database.write(take)
        return text and json.loads(text)
