"""Stored meetings."""

import json
from dataclasses import replace
from typing import Any, get_args

from sqlalchemy import Connection, Row, select, update

from stepwell.core.durations import as_datetime
from stepwell.core.values import Json, encode
from stepwell.domain.meetings import ActionItem, Claim, Meeting, MeetingDraft, Part, meeting_id
from stepwell.store.database import Database
from stepwell.store.events import publish
from stepwell.store.schema.meetings import meetings
from stepwell.store.schema.runs import runs
from stepwell.store.statements import numbered_insert

_IS_KEPT = ~meetings.c.is_deleted
_KEPT = select(*(column for column in meetings.c if column.name != "transcript")).where(_IS_KEPT)
_EMPTIED = {"is_deleted": True, **dict.fromkeys(MeetingDraft._fields, ""), **dict.fromkeys(get_args(Part))}


class SqlMeetings:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, draft: MeetingDraft, cause: str | None, now: int) -> Meeting:
        def add(connection: Connection) -> Meeting:
            meeting = _meeting(_insert(connection, draft, None, now))
            payload = {"meeting_id": meeting.id, "title": draft.title, "user_notes": draft.notes}
            payload |= {"transcript": draft.transcript, "summary_instructions": draft.instructions}
            publish(connection, "MeetingRecordingStopped", payload, cause, now)
            return meeting

        return await self._database.write(add)

    async def newest(self, *, limit: int, before: int | None) -> list[Meeting]:
        query = _KEPT if before is None else _KEPT.where(meetings.c.number < before)
        query = query.order_by(meetings.c.number.desc()).limit(limit)
        return await self._database.read(lambda connection: [_meeting(row) for row in connection.execute(query)])

    async def find(self, number: int) -> Meeting | None:
        return await self._database.read(lambda connection: _find(connection, number))

    async def transcript(self, number: int) -> str | None:
        query = select(meetings.c.transcript).where(meetings.c.number == number, _IS_KEPT)
        found: str | None = await self._database.read(lambda connection: connection.scalar(query))
        return found

    async def claim(
        self, number: int | None, key: str, draft: MeetingDraft | None, *, run_id: str, again: bool, now: int
    ) -> Claim | None:
        """Looks by `number`, then by `key`, and then stores the draft under that key, with no event."""

        def claim(connection: Connection) -> Claim | None:
            row = (
                connection.execute(select(meetings).filter_by(number=number)).first()
                or connection.execute(select(meetings).filter_by(outside_key=key)).first()
                or (draft and _insert(connection, draft, key, now))
            )
            if row is None:
                return None
            meeting = _meeting(row)
            if refusal := "has been deleted" if row.is_deleted else _refusal(connection, meeting, run_id, again):
                return Claim(meeting, "", f"meeting {meeting.id} {refusal}")
            connection.execute(update(meetings).filter_by(number=row.number).values(run_id=run_id))
            return Claim(replace(meeting, run_id=run_id), row.transcript, None)

        return await self._database.write(claim)

    async def save(self, number: int, part: Part, value: Json) -> bool:
        """False if there is no such meeting."""
        change = update(meetings).where(meetings.c.number == number, _IS_KEPT).values({part: encode(value)})
        return await self._database.write(lambda connection: connection.execute(change).rowcount == 1)

    async def delete(self, number: int) -> Meeting | None:
        """Gives it as it was."""

        def delete(connection: Connection) -> Meeting | None:
            meeting = _find(connection, number)
            connection.execute(update(meetings).filter_by(number=number).values(_EMPTIED))
            return meeting

        return await self._database.write(delete)


def _refusal(connection: Connection, meeting: Meeting, run_id: str, again: bool) -> str | None:
    """A claim lasts for as long as its run does, so none is ever left to release."""
    if meeting.run_id == run_id:
        return None
    if meeting.is_summarized and not again:
        return f"already has its summary. See it with: stepwell meetings show {meeting.id}"
    if connection.scalar(select(runs.c.id).filter_by(id=meeting.run_id, finished_at=None)):
        return f"is being summarized by run {meeting.run_id}"
    return None


def _insert(connection: Connection, draft: MeetingDraft, key: str | None, now: int) -> Row[Any]:
    values = draft._asdict() | {"is_deleted": False, "outside_key": key, "created_at": now}
    return connection.execute(numbered_insert(meetings).returning(meetings), values).one()


def _find(connection: Connection, number: int) -> Meeting | None:
    row = connection.execute(_KEPT.where(meetings.c.number == number)).first()
    return None if row is None else _meeting(row)


def _meeting(row: Row[Any]) -> Meeting:
    summary, items, decisions = (json.loads(text or "null") for text in (row.summary, row.action_items, row.decisions))
    parts = (summary, items and [ActionItem(**each) for each in items], decisions)
    given = (row.title, row.notes, row.instructions)
    return Meeting(meeting_id(row.number), *given, *parts, row.run_id, as_datetime(row.created_at))
