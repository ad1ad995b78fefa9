"""Stored reviews."""

import json
from typing import Any

from sqlalchemy import Connection, Row, select, text, update

from stepwell.core.durations import as_datetime
from stepwell.core.errors import ConflictError
from stepwell.core.values import encode
from stepwell.domain.reviews import Review, ReviewDraft
from stepwell.store.database import Database
from stepwell.store.schema.reviews import IS_WAITING, reviews


class SqlReviews:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def keep(self, run_id: str, step_key: str, draft: ReviewDraft, now: int) -> None:
        def add(connection: Connection) -> None:
            keeper = connection.scalar(select(reviews.c.step_key).filter_by(run_id=run_id))
            if keeper is None:
                own = {"run_id": run_id, "step_key": step_key, "created_at": now, "findings": encode(draft.findings)}
                connection.execute(reviews.insert(), vars(draft) | own)
            elif keeper != step_key:
                raise ConflictError("this run already has a review. Keep each further one in a child run.")

        await self._database.write(add)

    async def find(self, run_id: str) -> Review | None:
        query = select(reviews).filter_by(run_id=run_id)
        return await self._database.read(lambda connection: next(map(_review, connection.execute(query)), None))

    async def newest(self, limit: int, before: tuple[int, str] | None, *, only_waiting: bool) -> list[Review]:
        """`before` is a review's time and run."""
        created_at = reviews.c.created_at
        query = select(reviews).order_by(created_at.desc(), reviews.c.run_id.desc()).limit(limit)
        if before is not None:
            query = query.where(created_at <= before[0], (created_at < before[0]) | (reviews.c.run_id < before[1]))
        if only_waiting:
            query = query.where(text(IS_WAITING))
        return await self._database.read(lambda connection: [_review(row) for row in connection.execute(query)])

    async def mark_published(self, run_id: str, url: str) -> None:
        change = update(reviews).filter_by(run_id=run_id).values(url=url, dismissed_at=None)
        await self._database.write(lambda connection: connection.execute(change).rowcount)

    async def dismiss(self, run_id: str, now: int) -> None:
        change = update(reviews).filter_by(run_id=run_id, dismissed_at=None).values(dismissed_at=now)
        await self._database.write(lambda connection: connection.execute(change).rowcount)


def _review(row: Row[Any]) -> Review:
    result = (row.verdict, json.loads(row.findings), row.report)
    fate = (row.url, None if row.dismissed_at is None else as_datetime(row.dismissed_at))
    return Review(row.run_id, row.title, row.repo, row.number, *result, as_datetime(row.created_at), *fate)
