"""Writes the commits of many runs with one statement for each table."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, bindparam, null, or_, update

from stepwell.core.graph import Graph
from stepwell.core.records import RunRecord
from stepwell.core.statuses import Status
from stepwell.core.values import encode
from stepwell.engine.ports import Commit, OwnershipLostError
from stepwell.store import rows
from stepwell.store.admission import enter, keep_place
from stepwell.store.event_waits import STOP_LISTENING
from stepwell.store.schema.runs import attempts, definitions, payloads, runs, steps
from stepwell.store.spend import add_charges
from stepwell.store.statements import Prepared, upsert

_GIVEN_UP = (Status.FAILED, Status.CANCELLED)

_is_mine = (runs.c.id == bindparam("run_id")) & (runs.c.owner == bindparam("me"))

_ADD_DEFINITIONS = upsert(definitions, replace=False)
_ADD_PAYLOADS = upsert(payloads, replace=False)
_PUT_STEPS = upsert(steps, replace=True)
_PUT_ATTEMPTS = upsert(attempts, replace=True)
_ADD_RUNS = Prepared(lambda _: runs.insert().inline(), rows.NEW_RUN_COLUMNS)
_UPDATE_RUNS = Prepared(
    lambda _: update(runs).where(runs.c.id == bindparam("run_id")), (*rows.PROGRESS_COLUMNS, "run_id")
)
# Changes nothing, but counts the runs that are still this process's, and locks their rows where rows have locks.
_HOLD = Prepared(lambda _: update(runs).where(_is_mine).values(forced=runs.c.forced), ("run_id", "me"))
_LET_GO = Prepared(
    lambda _: (
        update(runs)
        .where(_is_mine, or_(runs.c.signals_sent == runs.c.signals_read, runs.c.finished_at.is_not(None)))
        .values(owner=null(), signals_read=runs.c.signals_sent)
    ),
    ("run_id", "me"),
)


def write_commits(connection: Connection, commits: list[Commit]) -> list[bool]:
    all_changes = [changes for commit in commits for changes in commit.changes]
    if graphs := [graph for commit in commits for graph in commit.graphs]:
        add_runs(connection, graphs, [(c.run, commit.owner) for commit in commits for c in commit.changes if c.is_new])
    if _HOLD.run(connection, [(commit.root.id, commit.owner) for commit in commits]) != len(commits):
        raise OwnershipLostError(f"Run {commits[0].root.id} was taken over by another process. Follow it there.")
    changed = [changes.run for changes in all_changes if changes.has_run_changed and not changes.is_new]
    _UPDATE_RUNS.run(connection, [(*rows.run_progress(run), run.id) for run in changed])
    _PUT_STEPS.run(connection, [rows.step_row(c.run.id, record) for c in all_changes for record in c.steps])
    _PUT_ATTEMPTS.run(connection, [rows.attempt_row(c.run.id, attempt) for c in all_changes for attempt in c.attempts])
    add_charges(connection, ((c.run.template_id, charge) for c in all_changes for charge in c.charges))
    given_up = [(c.run.id, record.key) for c in all_changes for record in c.steps if record.status in _GIVEN_UP]
    STOP_LISTENING.run(connection, [(run_id, key[0], rows.item_of(key)) for run_id, key in given_up])
    for commit in commits:
        if commit.limited is not None and any(c.run is commit.root and c.has_run_changed for c in commit.changes):
            keep_place(connection, commit.limited, commit.root)
    return [commit.let_go and _LET_GO.run(connection, [(commit.root.id, commit.owner)]) == 1 for commit in commits]


def add_runs(connection: Connection, graphs: Iterable[Graph], new: Sequence[tuple[RunRecord, str | None]]) -> None:
    """Takes each run with its owner. Raises `LimitReachedError` for one that its template's `concurrency` skips."""
    by_digest = {graph.digest: graph for graph in graphs}
    _ADD_DEFINITIONS.run(connection, [(digest, graph.document) for digest, graph in by_digest.items()])
    _ADD_RUNS.run(connection, [rows.new_run(run, None if run.parent_id else owner) for run, owner in new])
    _ADD_PAYLOADS.run(connection, [(run.id, encode(run.payload)) for run, _ in new if run.payload])
    for run, _ in new:
        if run.parent_id is None and (definition := by_digest[run.definition_digest].definition).concurrency:
            enter(connection, definition, run)
