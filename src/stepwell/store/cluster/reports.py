"""Spend and warnings. Workers add them straight to the rows, so a turn reads them back before it writes those."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

from sqlalchemy import Connection, Table, bindparam, select, update
from sqlalchemy.sql.dml import Update

from stepwell.cluster.ports import Call
from stepwell.core.ledger import Changes, Ledger
from stepwell.core.usage import NO_USAGE, Charge
from stepwell.core.values import encode
from stepwell.store import rows
from stepwell.store.runs import find_bare_run
from stepwell.store.schema.runs import attempts, runs, steps
from stepwell.store.spend import add_charges

_COUNTS = tuple(asdict(NO_USAGE))


def _adding(table: Table) -> Update:
    return update(table).values({name: table.c[name] + bindparam(f"more_{name}") for name in _COUNTS})


_is_run = runs.c.id == bindparam("run")
_of_step = (
    (attempts.c.run_id == bindparam("run"))
    & (attempts.c.step_id == bindparam("step"))
    & (attempts.c.item == bindparam("index"))
)
_ATTEMPTS = select(attempts).where(_of_step)
_LAST_ATTEMPT = select(steps.c.attempts).filter_by(
    run_id=bindparam("run"), step_id=bindparam("step"), item=bindparam("index")
)
_ADD_TO_RUN = _adding(runs).where(_is_run).values(warnings=bindparam("warned"))
_ADD_TO_ATTEMPT = _adding(attempts).where(_of_step, attempts.c.number == bindparam("attempt"))


def add_reports(connection: Connection, call: Call, news: Sequence[Charge | str]) -> None:
    charges = [each for each in news if isinstance(each, Charge)]
    usage = sum((charge.usage for charge in charges), NO_USAGE)
    more = {f"more_{name}": count for name, count in asdict(usage).items()}
    run_id, key, attempt = call.run_id, call.key, call.attempt
    while run := find_bare_run(connection, run_id):
        for warning in (each for each in news if isinstance(each, str)):
            Ledger(run).warn(warning)
        place = {"run": run_id, "step": key[0], "index": rows.item_of(key)}
        if run_id == call.run_id:
            add_charges(connection, ((run.template_id, charge) for charge in charges))
        else:
            attempt = connection.execute(_LAST_ATTEMPT, place).scalar_one()
        connection.execute(
            _ADD_TO_RUN, {"run": run_id, "warned": encode(run.warnings) if run.warnings else None, **more}
        )
        connection.execute(_ADD_TO_ATTEMPT, {**place, "attempt": attempt, **more})
        if run.parent_id is None or run.parent_key is None:
            return
        run_id, key = run.parent_id, run.parent_key


def catch_up(connection: Connection, all_changes: Iterable[Changes]) -> None:
    for changes in all_changes:
        run = changes.run
        if changes.is_new or (stored_run := find_bare_run(connection, run.id)) is None:
            continue
        run.usage = stored_run.usage
        run.warnings = list(dict.fromkeys([*stored_run.warnings, *run.warnings]))
        for attempt in changes.attempts if run.usage != NO_USAGE else ():
            place = {"run": run.id, "step": attempt.key[0], "index": rows.item_of(attempt.key)}
            stored = {each.number: rows.usage_of(each) for each in connection.execute(_ATTEMPTS, place)}
            attempt.usage = stored.get(attempt.number, NO_USAGE)
