"""Trigger rows."""

import json
from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, select, update

from stepwell.core.definition import PipelineDefinition, TriggerDefinition
from stepwell.core.durations import as_datetime
from stepwell.core.graph import Startable
from stepwell.core.values import encode
from stepwell.domain.triggers import Armed, PipelineTrigger
from stepwell.store.database import Database
from stepwell.store.graphs import GraphCache
from stepwell.store.schema.runs import template_versions, templates
from stepwell.store.schema.triggers import triggers
from stepwell.store.statements import insert_or
from stepwell.triggers.webhooks import new_token

_versions = template_versions.c
_TRIGGERS = (
    select(triggers, templates.c.is_enabled, templates.c.version, _versions.definition_digest)
    .join(templates, templates.c.id == triggers.c.template_id)
    .join(template_versions, (_versions.template_id == templates.c.id) & (_versions.version == templates.c.version))
)
_BY_TOKEN = _TRIGGERS.where(triggers.c.token == bindparam("token"), triggers.c.enabled)


def is_row(template_id: str, event_type: str) -> ColumnElement[bool]:
    return (triggers.c.template_id == template_id) & (triggers.c.event_type == event_type)


class SqlTriggers:
    def __init__(self, database: Database, graphs: GraphCache) -> None:
        self._database = database
        self._graphs = graphs

    async def all(self, *, template_id: str | None = None, event_type: str | None = None) -> list[PipelineTrigger]:
        given = {triggers.c.template_id: template_id, triggers.c.event_type: event_type}
        query = _TRIGGERS.where(*(column == value for column, value in given.items() if value is not None))
        ordered = query.order_by(*triggers.primary_key)
        return await self._database.read(lambda connection: [_trigger(row) for row in connection.execute(ordered)])

    async def armed(self, template_id: str, event_type: str) -> Armed | None:
        query = _TRIGGERS.where(is_row(template_id, event_type))
        return await self._database.peek(lambda connection: self._armed(connection, connection.execute(query).first()))

    async def enabled_with_token(self, token: str) -> Armed | None:
        values = {"token": token}
        return await self._database.peek(lambda c: self._armed(c, c.execute(_BY_TOKEN, values).first()))

    async def enabled_for(self, event_type: str) -> list[str]:
        """The ids of the templates."""
        query = select(triggers.c.template_id).filter_by(event_type=event_type, enabled=True).order_by("template_id")
        return await self._database.peek(lambda connection: list(connection.scalars(query)))

    async def due(self, now: int) -> list[tuple[str, int]]:
        """Each template whose schedule has a slot at or before this time, with that slot."""
        slot = triggers.c.next_fire_at
        query = select(triggers.c.template_id, slot).where(slot <= now).order_by(slot, triggers.c.template_id)
        return await self._database.read(lambda connection: [(row[0], row[1]) for row in connection.execute(query)])

    async def switch(self, template_id: str, event_type: str, *, enabled: bool, now: int) -> None:
        await self._database.write(lambda c: switch_row(c, template_id, event_type, enabled=enabled, now=now))

    async def rotate(self, template_id: str) -> None:
        change = update(triggers).where(is_row(template_id, "webhook")).values(token=new_token())
        await self._database.write(lambda connection: connection.execute(change).rowcount)

    def _armed(self, connection: Connection, row: Row[Any] | None) -> Armed | None:
        if row is None:
            return None
        graph = self._graphs.load(connection, row.definition_digest)
        # Seeding keeps a row that a newer built-in no longer lists.
        listed = (each for each in graph.definition.triggers if each.event_type == row.event_type)
        definition = next(listed, None) or _definition(row)
        return Armed(_trigger(row, lambda _: definition), Startable(graph, row.version, row.is_enabled))


def switch_row(connection: Connection, template_id: str, event_type: str, *, enabled: bool, now: int) -> None:
    this = is_row(template_id, event_type)
    row = connection.execute(select(triggers).where(this).with_for_update()).first()
    if row is not None and row.enabled != enabled:
        slot = _first_slot(_definition(row), now) if enabled else None
        connection.execute(update(triggers).where(this).values(enabled=enabled, next_fire_at=slot))


def match_rows_to(connection: Connection, template: PipelineDefinition, now: int) -> None:
    wanted = [trigger.event_type for trigger in template.triggers]
    connection.execute(delete(triggers).filter_by(template_id=template.id).where(triggers.c.event_type.not_in(wanted)))
    _write_rows(connection, template, now, are_schedules_on=True)


def seed_rows(connection: Connection, template: PipelineDefinition, now: int) -> None:
    """Removes no row."""
    _write_rows(connection, template, now, are_schedules_on=False)


def _write_rows(connection: Connection, template: PipelineDefinition, now: int, *, are_schedules_on: bool) -> None:
    """A row that exists keeps its switch and its token, and its next slot unless the schedule has changed."""
    rows = {row.event_type: row for row in connection.execute(select(triggers).filter_by(template_id=template.id))}
    for trigger in template.triggers:
        row = rows.get(event_type := trigger.event_type)
        is_on = are_schedules_on or trigger.schedule is None
        new = {"enabled": is_on, "token": new_token() if trigger.webhook else None}
        values: dict[str, Any] = new if row is None else row._asdict()
        if row is None or _timing(_definition(row)) != _timing(trigger):
            values["next_fire_at"] = _first_slot(trigger, now) if values["enabled"] else None
        document = encode(trigger.model_dump(mode="json", by_alias=True, exclude_unset=True))
        values |= {"template_id": template.id, "event_type": event_type, "definition": document}
        connection.execute(insert_or(connection.dialect, triggers, replace=True), values)


def _timing(trigger: TriggerDefinition) -> tuple[str | None, str]:
    return trigger.schedule, trigger.timezone


def _first_slot(trigger: TriggerDefinition, now: int) -> int | None:
    if trigger.schedule is None:
        return None
    from stepwell.triggers.calendar import Calendar

    return Calendar.of(trigger).first_after(now)


def _definition(row: Row[Any]) -> TriggerDefinition:
    return TriggerDefinition.model_validate(json.loads(row.definition))


def _trigger(row: Row[Any], definition: Callable[[Row[Any]], TriggerDefinition] = _definition) -> PipelineTrigger:
    slot = None if row.next_fire_at is None else as_datetime(row.next_fire_at)
    facts = (row.template_id, row.event_type, row.enabled, row.is_enabled)
    return PipelineTrigger(*facts, definition(row), row.token, next_fire_at=slot)
