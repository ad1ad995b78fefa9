"""Finds what waits for a person. Each query walks an index that holds only what waits now, so history costs nothing."""

from typing import NamedTuple

from sqlalchemy import Connection, Text, case, cast, exists, func, select, text

from stepwell.domain.gates import GATE_EVENTS
from stepwell.store.database import Database
from stepwell.store.schema.plans import plan_revisions
from stepwell.store.schema.reviews import IS_WAITING, reviews
from stepwell.store.schema.runs import WHOLE_STEP, runs, signals, steps

_item = case((steps.c.item == WHOLE_STEP, ""), else_="[" + cast(steps.c.item, Text) + "]")
_answer_event = GATE_EVENTS + steps.c.step_id + _item
# The conditions of the partial indexes are spelt out, so that those are used.
_GATES = select(steps.c.run_id).where(
    text("steps.status = 'suspended'"),
    steps.c.suspension.contains(f'"events":["{GATE_EVENTS}'),
    exists().where(runs.c.id == steps.c.run_id, runs.c.outcome.is_(None)),
    ~exists().where(signals.c.run_id == steps.c.run_id, signals.c.event == _answer_event),
)
_PLANS = select(plan_revisions.c.created_at, plan_revisions.c.plan).where(text("is_waiting"))
_REVIEWS = select(reviews.c.created_at, reviews.c.run_id).where(text(IS_WAITING))
_COUNTS = select(
    *(select(func.count()).select_from(each.subquery()).scalar_subquery() for each in (_GATES, _PLANS, _REVIEWS))
)


class Counts(NamedTuple):
    gates: int
    plans: int
    reviews: int


class SqlInbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def counts(self) -> Counts:
        return await self._database.read(lambda connection: Counts(*connection.execute(_COUNTS).one()))

    async def plans_and_reviews(self) -> tuple[list[tuple[int, int]], list[tuple[int, str]]]:
        """Each plan's time and number, and each review's time and run."""

        def query(connection: Connection) -> tuple[list[tuple[int, int]], list[tuple[int, str]]]:
            return list(connection.execute(_PLANS).tuples()), list(connection.execute(_REVIEWS).tuples())

        return await self._database.read(query)
