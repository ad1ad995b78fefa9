"""The conversations of spaces. Each write locks its space's row, so writers take turns."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, delete, select, update

from stepwell.core.durations import as_datetime
from stepwell.core.errors import shortened
from stepwell.core.values import encode, well_formed
from stepwell.domain.forks import SpaceCopy
from stepwell.domain.messaging import Exchange, Post, Seat
from stepwell.domain.spaces import Message
from stepwell.store.database import Database
from stepwell.store.events import publish
from stepwell.store.schema.runs import runs
from stepwell.store.schema.spaces import memories, messages, spaces
from stepwell.store.statements import insert_or

_PREVIEW_CHARACTERS = 200

_is_child = runs.c.parent_id.is_not(None)


@dataclass(frozen=True, slots=True)
class Posted:
    message: Message
    is_new: bool
    is_in_slack: bool


class SqlMessages:
    """Where a space is not open, a write gives `None` or false, and stores nothing."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def after(self, space_id: str, position: int, limit: int | None) -> list[Message]:
        query = select(messages).filter_by(space_id=space_id).where(messages.c.position > position)
        page = query.order_by(messages.c.position).limit(limit)
        return await self._database.read(lambda connection: [_message(row) for row in connection.execute(page)])

    async def newest(self, space_id: str, after: int, before: int | None, limit: int) -> list[Message]:
        query = select(messages).filter_by(space_id=space_id).where(messages.c.position > after)
        query = query if before is None else query.where(messages.c.position < before)
        page = query.order_by(messages.c.position.desc()).limit(limit)
        return await self._database.read(lambda connection: [_message(row) for row in connection.execute(page)])

    async def post(self, space_id: str, key: str, run_id: str | None, post: Post, now: int) -> Posted | None:
        def add(connection: Connection) -> Posted | None:
            if (space := _locked(connection, space_id)) is None:
                return None
            under_key = select(messages).filter_by(space_id=space_id, post_key=key)
            earlier = connection.execute(under_key).first()
            if earlier is None:
                _append(connection, space, key, run_id, [post], [], now)
            row = earlier or connection.execute(under_key).one()
            return Posted(_message(row), earlier is None, row.is_in_slack)

        return await self._database.write(add)

    async def mark_in_slack(self, message: Message) -> None:
        change = update(messages).filter_by(space_id=message.space_id, position=message.position)
        await self._database.write(lambda connection: connection.execute(change.values(is_in_slack=True)).rowcount)

    async def join(self, space_id: str, agent_id: str, key: str) -> Seat | None:
        def take_memory(connection: Connection) -> tuple[Row[Any] | None, Row[Any] | None]:
            taken = delete(memories).filter_by(space_id=space_id, agent_id=agent_id).returning(memories)
            return _locked(connection, space_id), connection.execute(taken).first()

        space, kept = await self._database.write(take_memory)
        if space is None:
            return None
        query = select(messages).filter_by(space_id=space_id).order_by(messages.c.position)
        rows = await self._database.read(lambda connection: connection.execute(query).all())
        others = [(row, Post(row.sender, json.loads(row.content), row.is_agent)) for row in rows if row.post_key != key]
        posts, position = [post for _, post in others], rows[-1].position if rows else 0
        # A step that runs again must not find its own earlier exchange in the memory either.
        if kept is None or len(others) < len(rows):
            return Seat(space.mode, posts, position)
        unseen = [post for row, post in others if row.position > kept.position and row.post_key != kept.post_key]
        return Seat(space.mode, posts, position, json.loads(kept.memory), unseen)

    async def record(self, space_id: str, exchange: Exchange, now: int) -> bool:
        """An exchange that is replaced keeps its ids and moves to the end, where those with a memory will see it."""
        key, memory = exchange.key, well_formed(encode(exchange.memory))

        def record(connection: Connection) -> bool:
            if (space := _locked(connection, space_id)) is None:
                return False
            replaced = delete(messages).filter_by(space_id=space_id, post_key=key)
            earlier = sorted(connection.execute(replaced.returning(messages.c.position, messages.c.id)))
            _append(connection, space, key, exchange.run_id, exchange.posts, [row.id for row in earlier], now)
            connection.execute(delete(memories).filter_by(space_id=space_id, post_key=key))
            if exchange.memory is not None:
                held = {"post_key": key, "position": exchange.position, "memory": memory}
                values = {"space_id": space_id, "agent_id": exchange.agent_id, **held}
                connection.execute(insert_or(connection.dialect, memories, replace=True), values)
            return True

        return await self._database.write(record)


def copy_conversation(connection: Connection, copy: SpaceCopy, source_run_id: str) -> None:
    """Of what the first run said, only that of the steps which are taken over. Nothing is announced again.

    No memory is copied, since it holds the later exchanges too. An agent without one is given the conversation.
    """
    of_the_run = {source_run_id}
    of_the_run.update(connection.scalars(select(runs.c.id).where(runs.c.root_id == source_run_id, _is_child)))
    copied: list[dict[str, Any]] = []
    for row in connection.execute(select(messages).filter_by(space_id=copy.source_id).order_by(messages.c.position)):
        message = {**row._mapping, "space_id": copy.space.id, "position": len(copied) + 1}
        step_key, slash, question = row.post_key.partition("/")
        if step_key in copy.authors:
            key, run_id = copy.authors[step_key]
            copied.append(message | {"post_key": key + slash + question, "run_id": run_id})
        elif row.run_id not in of_the_run:
            copied.append(message)
    if copied:
        connection.execute(messages.insert(), copied)
        connection.execute(update(spaces).filter_by(id=copy.space.id).values(last_message=len(copied)))


def _locked(connection: Connection, space_id: str) -> Row[Any] | None:
    return connection.execute(select(spaces).filter_by(id=space_id, status="open").with_for_update()).first()


def _append(
    connection: Connection,
    space: Row[Any],
    key: str,
    run_id: str | None,
    posts: Sequence[Post],
    announced_ids: Sequence[str],
    now: int,
) -> None:
    for index, post in enumerate(posts):
        is_new = index >= len(announced_ids)
        message_id = secrets.token_hex(8) if is_new else announced_ids[index]
        place = {"space_id": space.id, "position": space.last_message + index + 1, "id": message_id, "post_key": key}
        said = {"sender": post.sender, "is_agent": post.is_agent, "content": encode(post.content)}
        source = {"run_id": run_id, "created_at": now, "is_in_slack": False}
        connection.execute(messages.insert(), place | said | source)
        if is_new:
            payload = {
                "space_id": space.id,
                "message_id": message_id,
                "sender_name": post.sender,
                "content_preview": shortened(post.content, _PREVIEW_CHARACTERS),
                # A template that answers people would otherwise answer its own prompts and posts.
                "is_agent_message": post.is_agent or run_id is not None,
            }
            publish(connection, "MessageReceived", payload, run_id, now)
    connection.execute(update(spaces).filter_by(id=space.id).values(last_message=space.last_message + len(posts)))


def _message(row: Row[Any]) -> Message:
    said = (row.sender, json.loads(row.content), row.is_agent)
    return Message(row.id, row.space_id, row.position, *said, row.run_id, as_datetime(row.created_at))
