"""Plans. A change is one transaction with all that follows from it: a run's start or end, tickets and wake-ups."""

import json
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeAlias

from sqlalchemy import Connection, Row, delete, select, update

from stepwell.core.durations import as_datetime, as_epoch_ms
from stepwell.core.errors import NotFoundError
from stepwell.core.graph import Graph
from stepwell.core.records import OWN_EVENTS, RunRecord, Signal
from stepwell.core.values import Json, encode
from stepwell.domain.plan_changes import awaits_a_person, require_current
from stepwell.domain.plans import Decision, Plan, PlanStatus, TaskProgress, TaskStatus, no_such_plan, plan_id
from stepwell.domain.proposals import Proposal
from stepwell.domain.ticket_changes import Occasion
from stepwell.store.commits import add_runs
from stepwell.store.database import Database
from stepwell.store.plan_tickets import PlanTickets
from stepwell.store.runs import add_signal, find_run
from stepwell.store.schema.plans import plan_revisions, plan_waits, plans
from stepwell.store.statements import numbered_insert, upsert

Change: TypeAlias = Callable[[Plan, RunRecord | None], Plan]
"""Gets the newest revision and its run, and gives that revision changed, or the next."""

_ALL = select(plan_revisions, plans.c.proposed_by).join_from(plan_revisions, plans)
_NEWEST = _ALL.where(plan_revisions.c.revision == plans.c.revision)
_ADD_WAIT = upsert(plan_waits, replace=False)


class SqlPlans:
    """Plans are named by their numbers here. An unknown one raises `NotFoundError`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(self, first: Callable[[str], Plan], key: str | None) -> Plan:
        """`first` makes the first revision from the new id."""

        def add(connection: Connection) -> Plan:
            if earlier := _made_with(connection, key):
                return earlier
            number = connection.execute(numbered_insert(plans).returning(plans.c.number), {"revision": 1}).scalar_one()
            return _add_revision(connection, number, first(plan_id(number)), key)

        return await self._database.write(add)

    async def change(
        self,
        number: int,
        change: Change,
        occasion: Occasion,
        *,
        start: tuple[RunRecord, Graph] | None = None,
        result: Json = None,
        key: str | None = None,
    ) -> Plan:
        """`start` is stored only if the change makes it the plan's run."""

        def apply(connection: Connection) -> Plan:
            before = _locked(connection, number)
            if earlier := _made_with(connection, key):
                return earlier
            after = change(before, find_run(connection, before.run_id) if before.run_id else None)
            if after == before:
                return before
            is_revised = after.revision != before.revision
            if start is not None and after.run_id == start[0].id:
                add_runs(connection, [start[1]], [(start[0], None)])
            elif before.run_id is not None and (is_revised or after.status is PlanStatus.REJECTED):
                add_signal(connection, Signal(before.run_id, "cancel", occasion.now))
            tickets = PlanTickets(connection, replace(occasion, cause=occasion.cause or after.run_id))
            after = tickets.follow(before, after, result)
            _wake(connection, number, before, after, occasion.now)
            this = update(plan_revisions).filter_by(plan=number, revision=before.revision)
            connection.execute(this, _standing(replace(before, status=PlanStatus.REPLACED) if is_revised else after))
            if is_revised:
                return _add_revision(connection, number, replace(after, created_at=as_datetime(occasion.now)), key)
            return after

        return await self._database.write(apply)

    async def watch(self, number: int, revision: int | None, task: str, run_id: str) -> tuple[TaskProgress, str]:
        """Looking and enlisting are one transaction, so a decision either is seen or will find the wait."""

        def enlist(connection: Connection) -> tuple[TaskProgress, str]:
            plan = _locked(connection, number)
            require_current(plan, revision or plan.revision)
            progress = plan.progress_of(task)
            if progress.decision is None:
                _ADD_WAIT.run(connection, [(number, task, run_id)])
            return progress, _event(plan, task)

        return await self._database.write(enlist)

    async def get(self, number: int, revision: int | None) -> Plan:
        def query(connection: Connection) -> Plan:
            newest = _newest(connection, number)
            if revision is None or revision == newest.revision:
                return newest
            if not 0 < revision < newest.revision:
                raise NotFoundError(f"plan {newest.id} has no revision {revision}. Its newest is {newest.revision}.")
            earlier = _ALL.where(plans.c.number == number, plan_revisions.c.revision == revision)
            return _plan(connection.execute(earlier).one())

        return await self._database.read(query)

    async def newest(self, *, limit: int, before: int | None, proposed_by: str | None) -> list[Plan]:
        query = _NEWEST.order_by(plans.c.number.desc()).limit(limit)
        if before is not None:
            query = query.where(plans.c.number < before)
        if proposed_by is not None:
            query = query.where(plans.c.proposed_by == proposed_by)
        return await self._database.read(lambda connection: [_plan(row) for row in connection.execute(query)])


def _event(plan: Plan, task: str) -> str:
    return f"{OWN_EVENTS}plan:{plan.id}:{plan.revision}:{task}"


def _wake(connection: Connection, number: int, before: Plan, after: Plan, now: int) -> None:
    """A run that has ended needs no signal: if it is retried, its step looks at the plan afresh."""
    still_waiting = after.tasks_that_are(TaskStatus.UNAPPROVED) if after.revision == before.revision else []
    over = delete(plan_waits).where(plan_waits.c.plan == number, plan_waits.c.task.not_in(still_waiting))
    for task, run_id in sorted(map(tuple, connection.execute(over.returning(plan_waits.c.task, plan_waits.c.run_id)))):
        add_signal(connection, Signal(run_id, "wake", now, _event(before, task)))


def _add_revision(connection: Connection, number: int, plan: Plan, key: str | None) -> Plan:
    place = {"plan": number, "revision": plan.revision, "idempotency_key": key}
    said = {"proposal": encode(plan.proposal.to_json()), "problems": encode(list(plan.problems))}
    row = {**place, **said, **_standing(plan), "created_at": as_epoch_ms(plan.created_at)}
    connection.execute(plan_revisions.insert(), row)
    connection.execute(
        update(plans).filter_by(number=number), {"revision": plan.revision, "proposed_by": plan.proposed_by}
    )
    return plan


def _standing(plan: Plan) -> dict[str, Json]:
    progress = encode({task: each.to_json() for task, each in plan.progress.items()})
    decision = encode(plan.decision and plan.decision.to_json())
    links = {"run_id": plan.run_id, "ticket": plan.ticket}
    status = {"status": plan.status.value, "is_waiting": awaits_a_person(plan)}
    return {**status, "decision": decision, "progress": progress, **links}


def _made_with(connection: Connection, key: str | None) -> Plan | None:
    row = None if key is None else connection.execute(_ALL.where(plan_revisions.c.idempotency_key == key)).first()
    return None if row is None else _plan(row)


def _locked(connection: Connection, number: int) -> Plan:
    connection.execute(select(plans.c.number).filter_by(number=number).with_for_update()).all()
    return _newest(connection, number)


def _newest(connection: Connection, number: int) -> Plan:
    row = connection.execute(_NEWEST.where(plans.c.number == number)).first()
    if row is None:
        raise no_such_plan(plan_id(number))
    return _plan(row)


def _plan(row: Row[Any]) -> Plan:
    return Plan(
        id=plan_id(row.plan),
        revision=row.revision,
        status=PlanStatus(row.status),
        proposal=Proposal.model_validate_json(row.proposal),
        progress={
            task: TaskProgress(TaskStatus(each["status"]), _decision(each["decision"]), each["ticket"], each["isKept"])
            for task, each in json.loads(row.progress).items()
        },
        created_at=as_datetime(row.created_at),
        problems=tuple(json.loads(row.problems)),
        proposed_by=row.proposed_by,
        decision=_decision(json.loads(row.decision)),
        run_id=row.run_id,
        ticket=row.ticket,
    )


def _decision(stored: Json) -> Decision | None:
    return None if stored is None else Decision(stored["by"], datetime.fromisoformat(stored["at"]), stored["reason"])
