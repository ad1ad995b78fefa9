"""Stores a fork, all at once: a crash leaves the whole of it or nothing."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, bindparam, select

from stepwell.core.errors import ConflictError
from stepwell.core.forks.inheriting import Heir
from stepwell.core.records import RunRecord
from stepwell.domain.forks import SharedFork, SpaceCopy
from stepwell.store import rows
from stepwell.store.commits import add_runs
from stepwell.store.database import Database
from stepwell.store.homes import of_run, settle
from stepwell.store.log_writing import copy_logs
from stepwell.store.messages import copy_conversation
from stepwell.store.schema.forks import forks
from stepwell.store.schema.money import budgets
from stepwell.store.schema.runs import attempts, runs, steps
from stepwell.store.spaces import open_copy
from stepwell.store.statements import upsert

_SOURCE = select(forks.c.source_id).where(forks.c.run_id == bindparam("run_id"))
_PUT_STEPS = upsert(steps, replace=False)
_PUT_ATTEMPTS = upsert(attempts, replace=False)


class SqlForks:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def source_of(self, run_id: str) -> str | None:
        source_id: str | None = await self._database.read(lambda c: c.scalar(_SOURCE, {"run_id": run_id}))
        return source_id

    async def budget_of(self, run_id: str) -> int | None:
        """What a person has set for a run, in place of its template's."""
        query = select(budgets.c.micros).filter_by(run_id=run_id)
        micros: int | None = await self._database.read(lambda connection: connection.scalar(query))
        return micros

    async def add(
        self,
        heirs: Sequence[Heir],
        copies: Sequence[SpaceCopy],
        budget: int | None,
        root: Path,
        shared: SharedFork | None = None,
    ) -> None:
        """As a pending run with no owner. `root` is the workspace's folder."""
        await self._database.write(partial(_add, heirs, copies, budget, root, shared))


def _add(
    heirs: Sequence[Heir],
    copies: Sequence[SpaceCopy],
    budget: int | None,
    root: Path,
    shared: SharedFork | None,
    connection: Connection,
) -> None:
    fork, source = heirs[0].run, heirs[0].past.run
    _require_unchanged(connection, source)
    add_runs(connection, [heir.graph for heir in heirs], [(heir.run, None) for heir in heirs])
    _PUT_STEPS.run(connection, [rows.step_row(heir.run.id, each) for heir in heirs for each in heir.records])
    _PUT_ATTEMPTS.run(connection, [rows.attempt_row(heir.run.id, each) for heir in heirs for each in heir.attempts])
    connection.execute(forks.insert(), {"run_id": fork.id, "source_id": source.id})
    if budget is not None:
        connection.execute(budgets.insert(), {"run_id": fork.id, "micros": budget, "changes": 0})
    for copy in copies:
        open_copy(connection, copy.space, root)
        copy_conversation(connection, copy, source.id)
    if shared is not None:
        for heir in heirs:
            copy_logs(connection, heir.past.run.id, heir.run.id, [record.key for record in heir.taken])
        if shared.home is not None:
            settle(connection, of_run(fork.id), shared.home)


def _require_unchanged(connection: Connection, source: RunRecord) -> None:
    """Otherwise the files that were copied may be of another moment than the steps that are taken over."""
    query = select(runs.c.status, runs.c.owner, runs.c.finished_at, runs.c.signals_read).filter_by(id=source.id)
    found = connection.execute(query.with_for_update()).first()
    if found is None:
        raise ConflictError(f"run {source.id} was pruned while it was being forked. Start a new run.")
    was_taken_up = found.owner not in (None, source.owner)
    has_read_more = found.finished_at is None and found.signals_read != source.signals_read
    if was_taken_up or has_read_more or (found.status, found.finished_at) != (source.status, source.finished_at):
        raise ConflictError(f"run {source.id} went on while it was being forked. Fork it again once it has stopped.")
