"""Versioned templates."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, Row, select, update

from stepwell.core.errors import ConflictError, NotFoundError, shortened
from stepwell.core.graph import Graph
from stepwell.domain.templates import Seed, Seeded, StoredTemplate, TemplateSummary, fingerprint
from stepwell.store.database import Database
from stepwell.store.graphs import GraphCache
from stepwell.store.schema.runs import definitions, seeds, template_versions, templates
from stepwell.store.statements import insert_or
from stepwell.store.triggers import match_rows_to, seed_rows, switch_row

_versions = template_versions.c
_CURRENT = select(templates, _versions.definition_digest, _versions.source).join(
    template_versions, (_versions.template_id == templates.c.id) & (_versions.version == templates.c.version)
)


class SqlTemplates:
    def __init__(self, database: Database, graphs: GraphCache) -> None:
        self._database = database
        self._graphs = graphs

    async def save(self, sources: Sequence[tuple[Graph, str | None]], now: int) -> list[TemplateSummary]:
        """Stores all or none. A template that has not changed keeps its version."""
        return await self._database.write(lambda c: [self._save(c, graph, source, now) for graph, source in sources])

    async def save_over(self, base_version: int, graph: Graph, source: str, now: int) -> TemplateSummary:
        """Stores it only if `base_version` is still the current one, where 0 stands for no template."""

        def compare_and_set(connection: Connection) -> TemplateSummary:
            _require_version(connection, graph.definition.id, base_version)
            return self._save(connection, graph, source, now)

        return await self._database.write(compare_and_set)

    async def last_shipped(self) -> dict[str, str]:
        """The fingerprint of each built-in template, as of the last seeding."""
        query = select(seeds.c.template_id, seeds.c.shipped)
        return await self._database.read(lambda connection: {row[0]: row[1] for row in connection.execute(query)})

    async def seed(self, shipped: Sequence[Seed], now: int, *, restore: Collection[str] = ()) -> list[Seeded]:
        """A template that the user has written or edited is replaced only if `restore` names it."""
        return await self._database.write(lambda c: [self._seed(c, seed, now, restore) for seed in shipped])

    async def all(self) -> list[TemplateSummary]:
        """Builds no graph, since there may be more templates than the cache keeps."""
        query = _CURRENT.add_columns(definitions.c.document).join(definitions).order_by(templates.c.id)
        return await self._database.read(
            lambda c: [_summary(row, json.loads(row.document).get("description")) for row in c.execute(query)]
        )

    async def find(self, template_id: str) -> StoredTemplate | None:
        return await self._database.read(lambda connection: self._find(connection, template_id))

    async def switch(self, template_id: str, *, enabled: bool) -> None:
        change = update(templates).filter_by(id=template_id).values(is_enabled=enabled)
        await self._database.write(lambda connection: connection.execute(change).rowcount)

    def _find(self, connection: Connection, template_id: str) -> StoredTemplate | None:
        row = connection.execute(_CURRENT.where(templates.c.id == template_id)).first()
        if row is None:
            return None
        graph = self._graphs.load(connection, row.definition_digest)
        return StoredTemplate(_summary(row, graph.definition.description), graph, row.source)

    def _save(self, connection: Connection, graph: Graph, source: str | None, now: int) -> TemplateSummary:
        definition = graph.definition
        known = self._find(connection, definition.id)
        # A file that says nothing of the switch leaves it as someone set it.
        keeps_switch = known is not None and "is_enabled" not in definition.model_fields_set
        is_enabled = known.summary.is_enabled if known and keeps_switch else definition.is_enabled
        flags = (is_enabled, known is not None and known.summary.is_built_in)
        summary = self._write(connection, known, graph, source, flags, now)
        match_rows_to(connection, definition, now)
        return summary

    def _seed(self, connection: Connection, seed: Seed, now: int, restore: Collection[str]) -> Seeded:
        definition, shipped = seed.graph.definition, fingerprint(seed.source)
        known = self._find(connection, definition.id)
        stored = connection.scalar(select(seeds.c.stored).filter_by(template_id=definition.id))
        if known is None or definition.id in restore or fingerprint(known.source) in (stored, shipped):
            is_enabled = seed.is_enabled if known is None else known.summary.is_enabled
            summary = self._write(connection, known, seed.graph, seed.source, (is_enabled, True), now)
            seed_rows(connection, definition, now)
            is_same = known is not None and known.summary.version == summary.version
            seeded = Seeded(definition.id, "added" if known is None else "unchanged" if is_same else "updated")
            stored = shipped
        else:
            seeded = Seeded(definition.id, "kept")
        # Without `stored`, it is the user's own template, which only shares the name.
        if seed.forces_schedule and stored is not None:
            switch_row(connection, definition.id, "schedule", enabled=True, now=now)
        row = {"template_id": definition.id, "shipped": shipped, "stored": stored}
        connection.execute(insert_or(connection.dialect, seeds, replace=True), row)
        return seeded

    def _write(
        self,
        connection: Connection,
        known: StoredTemplate | None,
        graph: Graph,
        source: str | None,
        flags: tuple[bool, bool],
        now: int,
    ) -> TemplateSummary:
        """`flags` say whether it is enabled, and whether it is built in."""
        definition = graph.definition
        self._graphs.remember(graph)
        is_changed = known is None or (known.graph.digest, known.source) != (graph.digest, source)
        version = (known.summary.version if known else 0) + is_changed
        summary = TemplateSummary(
            definition.id, definition.name or definition.id, *flags, version, definition.description
        )
        row = {column.name: getattr(summary, column.name) for column in templates.c}
        connection.execute(insert_or(connection.dialect, templates, replace=True), row)
        if is_changed:
            document = {"digest": graph.digest, "document": graph.document}
            connection.execute(insert_or(connection.dialect, definitions, replace=False), document)
            fields = {"definition_digest": graph.digest, "source": source, "created_at": now}
            connection.execute(template_versions.insert(), {"template_id": definition.id, "version": version, **fields})
        return summary


def _require_version(connection: Connection, template_id: str, expected: int) -> None:
    current = connection.scalar(select(templates.c.version).filter_by(id=template_id).with_for_update()) or 0
    if current == expected:
        return
    name = f'template "{shortened(template_id)}"'
    if current == 0:
        raise NotFoundError(f"there is no stored {name}. Save it as a new one, with the base version 0.")
    if expected == 0:
        raise ConflictError(f"{name} already exists. Give the new one another id.")
    fix = "Merge the two, and save again."
    raise ConflictError(f"{name} is at version {current}, and this edit began from version {expected}. {fix}")


def _summary(row: Row[Any], description: str | None) -> TemplateSummary:
    return TemplateSummary(row.id, row.name, row.is_enabled, row.is_built_in, row.version, description)
