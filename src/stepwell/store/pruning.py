"""Removes ended runs, a few at a time, so that other writers get their turn."""

from collections.abc import Collection, Sequence
from functools import partial

from sqlalchemy import Connection, delete, exists, select

from stepwell.store.database import Database
from stepwell.store.holdings import leave_runs_to_their_hosts
from stepwell.store.schema.forks import forks
from stepwell.store.schema.money import budget_alerts, budgets
from stepwell.store.schema.reviews import reviews
from stepwell.store.schema.runs import attempts, definitions, notes, payloads, runs, signals, steps, template_versions
from stepwell.store.schema.triggers import deliveries, firings

_IDS_PER_STATEMENT = 500


class SqlPruning:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def candidates(
        self, *, ended_before: int | None, keep: int, template_id: str | None
    ) -> dict[str, str | None]:
        """Ended root runs beyond the newest `keep`, oldest first, each with its owner."""
        query = select(runs.c.id, runs.c.owner, runs.c.finished_at).where(runs.c.parent_id.is_(None))
        if template_id is not None:
            query = query.where(runs.c.template_id == template_id)
        query = query.where(runs.c.finished_at.is_not(None)).order_by(runs.c.position.desc()).offset(keep)
        found = await self._database.read(lambda connection: connection.execute(query).all())
        return {row.id: row.owner for row in reversed(found) if ended_before is None or row.finished_at < ended_before}

    async def remove(self, roots: dict[str, str | None]) -> tuple[list[str], list[str]]:
        """Gives the roots that were removed, and the runs below them. One that was retried meanwhile stays."""
        return await self._database.write(partial(_remove, roots=roots))

    async def remove_unused_definitions(self) -> None:
        users = (runs.c.definition_digest, template_versions.c.definition_digest)
        unused = delete(definitions).where(*(~exists().where(user == definitions.c.digest) for user in users))
        await self._database.write(lambda connection: connection.execute(unused).rowcount)

    async def unknown(self, run_ids: Sequence[str]) -> set[str]:
        def known(connection: Connection) -> set[str]:
            queries = (select(runs.c.id).where(runs.c.id.in_(some)) for some in _in_portions(run_ids))
            return {run_id for query in queries for run_id in connection.scalars(query)}

        return set(run_ids) - await self._database.read(known)


def _remove(connection: Connection, roots: dict[str, str | None]) -> tuple[list[str], list[str]]:
    still_ended = select(runs.c.id, runs.c.owner).where(runs.c.id.in_(roots), runs.c.finished_at.is_not(None))
    removed = [row.id for row in connection.execute(still_ended.with_for_update()) if row.owner == roots[row.id]]
    below = select(runs.c.id).where(runs.c.root_id.in_(removed), runs.c.parent_id.is_not(None))
    children = list(connection.scalars(below))
    leave_runs_to_their_hosts(connection, removed)
    # The firing stays, since it holds the dedupe key. The delivery's body goes with its run.
    started_them = select(firings.c.id).where(firings.c.run_id.in_(removed))
    connection.execute(delete(deliveries).where(deliveries.c.firing_id.in_(started_them)))
    for some in _in_portions([*children, *removed]):
        for column in (
            budgets.c.run_id,
            budget_alerts.c.scope_id,
            forks.c.run_id,
            notes.c.run_id,
            reviews.c.run_id,
            attempts.c.run_id,
            steps.c.run_id,
            payloads.c.run_id,
            signals.c.root_id,
            runs.c.id,
        ):
            connection.execute(delete(column.table).where(column.in_(some)))
    return removed, children


def _in_portions(run_ids: Sequence[str]) -> list[Collection[str]]:
    return [run_ids[start : start + _IDS_PER_STATEMENT] for start in range(0, len(run_ids), _IDS_PER_STATEMENT)]
