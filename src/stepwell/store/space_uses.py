"""Which runs use a space. Nothing records that, since an id travels in any text: so their texts are searched."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Select, exists, func, select, true, update

from stepwell.core.statuses import OPEN, Status
from stepwell.domain.cleanup import CLEANUP_BODY, Purpose, Use
from stepwell.domain.spaces import Space
from stepwell.store.database import Database
from stepwell.store.schema.runs import definitions, payloads, runs, steps, template_versions, templates
from stepwell.store.schema.spaces import messages, spaces

_ID_LENGTH = 12
_LIKE_AN_ID = re.compile(rf"[a-z2-7]{{{_ID_LENGTH},}}")
_root = runs.alias("root")


class SqlSpaceUses:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def of(
        self, wanted: Sequence[Space], *, ended_since: int | None, but_for: str | None = None
    ) -> dict[str, list[Use]]:
        """By space: the runs that are unfinished, held by a process, or ended since then. One pass serves them all."""
        return await self._database.read(partial(_uses, wanted, ended_since, but_for))

    async def free_if_unused(
        self, space: Space, since: int, but_for: str | None, counts: Callable[[Use], bool]
    ) -> bool:
        """Marks it as freed, unless a run or a message has come to it since then. No run can start in between."""

        def mark(connection: Connection) -> bool:
            if any(map(counts, _uses([space], since, but_for, connection)[space.id])):
                return False
            spoken = exists().where(messages.c.space_id == space.id, messages.c.created_at > since)
            change = update(spaces).filter_by(id=space.id, status=space.status).where(~spoken)
            return connection.execute(change.values(status="open", is_freed=True)).rowcount > 0

        return await self._database.write(mark)

    async def last_message_at(self, space: Space) -> int | None:
        query = select(func.max(messages.c.created_at)).filter_by(space_id=space.id)
        time: int | None = await self._database.read(lambda connection: connection.scalar(query))
        return time

    async def naming_templates(self, wanted: Sequence[Space]) -> dict[str, str]:
        """By space, an enabled template that has its id written in it."""
        query = select(templates.c.id, definitions.c.document).select_from(templates.join(template_versions))
        query = query.join(definitions).where(
            templates.c.is_enabled, templates.c.version == template_versions.c.version
        )
        query, ids = query.order_by(templates.c.id), {space.id for space in wanted}
        return await self._database.read(
            lambda connection: {
                each: row.id for row in connection.execute(query) for each in _ids_in(row.document, ids)
            }
        )

    async def purposes(self, wanted: Sequence[Space]) -> dict[str, Purpose]:
        return await self._database.read(lambda connection: {each.id: _purpose(connection, each) for each in wanted})


def _uses(
    wanted: Sequence[Space], ended_since: int | None, but_for: str | None, connection: Connection
) -> dict[str, list[Use]]:
    is_recent: ColumnElement[bool] = _root.c.status.in_([each.value for each in OPEN])
    if ended_since is not None:
        is_recent |= _root.c.owner.is_not(None) | (_root.c.finished_at >= ended_since)
    own = connection.scalar(select(runs.c.root_id).filter_by(id=but_for)) or ""
    in_tree = (runs.c.id == _root.c.id) | (runs.c.parent_id.is_not(None) & (runs.c.root_id == _root.c.id))
    recent = select(_root.c.id, _root.c.status, _root.c.finished_at, _root.c.owner).join(runs, in_tree)
    recent = recent.where(_root.c.parent_id.is_(None), is_recent, _root.c.id != own)
    found: dict[str, dict[str, Use]] = defaultdict(dict)
    for space_id, row in _mentions(connection, recent, wanted):
        found[space_id][row.id] = Use(row.id, Status(row.status), row.finished_at, row.owner)
    return {space.id: list(found[space.id].values()) for space in wanted}


def _mentions(connection: Connection, recent: Select[Any], wanted: Sequence[Space]) -> Iterator[tuple[str, Any]]:
    ids, opened_by = {space.id for space in wanted}, defaultdict(list)
    for space in wanted:
        opened_by[space.run_id].append(space.id)

    def holding(text: Column[str]) -> Select[Any]:
        return recent.add_columns(text.label("text")).where(text.contains(min(ids)) if len(ids) == 1 else true())

    in_template = cache(lambda digest: _ids_in(_document(connection, digest), ids))
    for row in connection.execute(recent.add_columns(runs.c.id.label("member"), runs.c.definition_digest)):
        yield from ((each, row) for each in (*opened_by.get(row.member, ()), *in_template(row.definition_digest)))
    for row in connection.execute(holding(payloads.c.payload).join(payloads, payloads.c.run_id == runs.c.id)):
        yield from ((each, row) for each in _ids_in(row.text, ids))
    # A cleanup names every space that it keeps, which would keep them for ever.
    cleanups = cache(lambda digest: _steps_with(CLEANUP_BODY, _document(connection, digest)))
    outputs = holding(steps.c.output).add_columns(steps.c.step_id, runs.c.definition_digest)
    for row in connection.execute(outputs.join(steps, steps.c.run_id == runs.c.id)):
        if row.step_id not in cleanups(row.definition_digest):
            yield from ((each, row) for each in _ids_in(row.text or "", ids))


def _purpose(connection: Connection, space: Space) -> Purpose:
    run = connection.execute(select(runs.c.root_id, runs.c.definition_digest).filter_by(id=space.run_id)).first()
    if run is None:
        return Purpose()
    given = connection.scalars(select(payloads.c.payload).where(payloads.c.run_id.in_([space.run_id, run.root_id])))
    known = tuple(map(json.loads, given))
    openers = _steps_with("forge.openPr", _document(connection, run.definition_digest))
    query = select(steps.c.output).filter_by(run_id=space.run_id).where(steps.c.step_id.in_(openers))
    outputs = [json.loads(output) for output in connection.scalars(query.order_by(*steps.primary_key)) if output]
    return Purpose(known, tuple(str(output.get("url")) for output in outputs if isinstance(output, dict)))


def _ids_in(text: str, ids: Collection[str]) -> set[str]:
    """Also within a longer word, as after the `n` of an escaped line end."""
    words = _LIKE_AN_ID.findall(text)
    pieces = (word[at : at + _ID_LENGTH] for word in words for at in range(len(word) - _ID_LENGTH + 1))
    return {piece for piece in pieces if piece in ids}


def _document(connection: Connection, digest: str) -> str:
    document: str = connection.execute(select(definitions.c.document).filter_by(digest=digest)).scalar_one()
    return document


def _steps_with(body_key: str, document: str) -> set[str]:
    return {step["id"] for step in json.loads(document)["steps"] if step.get("bodyKey") == body_key}
