"""What the worker of a call reads and writes."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import islice

from sqlalchemy import Connection, bindparam, null, select, update

from stepwell.cluster.ports import Call, Ending, Stop
from stepwell.core.records import StepKey, StepRecord
from stepwell.core.results import StepResult
from stepwell.core.usage import Charge
from stepwell.engine.ports import StoredRun
from stepwell.store import rows
from stepwell.store.cluster.reports import add_reports
from stepwell.store.cluster.rows import BARE_CALLS, call_from, result_text
from stepwell.store.cluster.ties import belongs_elsewhere
from stepwell.store.commits import add_runs
from stepwell.store.database import Database
from stepwell.store.graphs import GraphCache
from stepwell.store.runs import find_run
from stepwell.store.schema.cluster import calls
from stepwell.store.schema.runs import attempts, steps

_STEPS_AT_A_TIME = 500

_is_open = calls.c.ending.is_(None)
_is_call = (calls.c.id == bindparam("call")) & _is_open
_CALL = BARE_CALLS.add_columns(calls.c.wakeups).where(_is_call)
_CHANGE = update(calls).where(_is_call)
_STOPS = select(calls.c.id, calls.c.stop).where(calls.c.id.in_(bindparam("ids", expanding=True)), _is_open)
_OF_RUN = select(steps).where(steps.c.run_id == bindparam("run"))
_OF_STEPS = _OF_RUN.where(steps.c.step_id.in_(bindparam("ids", expanding=True)))
_OF_ITEMS = _OF_RUN.where(
    steps.c.step_id == bindparam("step"), steps.c.item.between(bindparam("first"), bindparam("index"))
)
_BEGIN_STEP, _BEGIN_ATTEMPT = (
    update(table).filter_by(run_id=bindparam("run"), step_id=bindparam("step"), item=bindparam("index"))
    for table in (steps, attempts)
)
_BEGIN_STEP = _BEGIN_STEP.values(reason=null())
_BEGIN_ATTEMPT = _BEGIN_ATTEMPT.filter_by(number=bindparam("attempt"))


class SqlAttempts:
    def __init__(self, database: Database, graphs: GraphCache) -> None:
        self._database = database
        self._graphs = graphs

    async def claim(
        self, call_id: str, worker: str, host: str | None, now: int
    ) -> tuple[Call, list[StepRecord]] | None:
        def claim(connection: Connection) -> tuple[Call, list[StepRecord]] | None:
            row = connection.execute(_CALL, {"call": call_id}).first()
            if row is None:
                return None
            call = call_from(row, row.wakeups)
            if call.worker is not None:
                connection.execute(_CHANGE, {"call": call_id, "ending": Ending.LOST.value})
                return None
            if host is not None and (place := belongs_elsewhere(connection, call, host)):
                connection.execute(_CHANGE, {"call": call_id, "host": place[0], "tie": place[1].value})
                return None
            connection.execute(_CHANGE, {"call": call_id, "worker": worker, "host": host, "claimed_at": now})
            _begin(connection, call, now)
            return call, self._record(connection, call.run_id, call.key)

        return await self._database.write(claim)

    async def report(self, call: Call, news: Sequence[Charge | str]) -> None:
        await self._database.write(partial(add_reports, call=call, news=news))

    async def end(self, call_id: str, ending: Ending, result: StepResult) -> None:
        values = {"call": call_id, "ending": ending.value, "result": result_text(result)}

        def end(connection: Connection) -> None:
            if result.call is not None:
                add_runs(connection, [result.call.graph], ())
            connection.execute(_CHANGE, values)

        await self._database.write(end)

    async def stops(self, call_ids: Collection[str]) -> dict[str, Stop]:
        found = await self._database.read(lambda connection: connection.execute(_STOPS, {"ids": list(call_ids)}).all())
        return {call_id: Stop(stop) for call_id, stop in found}

    async def run(self, run_id: str) -> StoredRun:
        def query(connection: Connection) -> StoredRun:
            run = find_run(connection, run_id)
            assert run is not None
            return StoredRun(run, self._graphs.load(connection, run.definition_digest), [])

        return await self._database.read(query)

    async def records(self, run_id: str, step_ids: Collection[str]) -> list[StepRecord]:
        def query(connection: Connection) -> list[StepRecord]:
            found: list[StepRecord] = []
            wanted = iter(step_ids)
            while some := list(islice(wanted, _STEPS_AT_A_TIME)):
                found += map(rows.step_from, connection.execute(_OF_STEPS, {"run": run_id, "ids": some}))
            return found

        return await self._database.read(query)

    async def record(self, run_id: str, key: StepKey) -> list[StepRecord]:
        return await self._database.read(partial(self._record, run_id=run_id, key=key))

    def _record(self, connection: Connection, run_id: str, key: StepKey) -> list[StepRecord]:
        index = rows.item_of(key)
        values = {"run": run_id, "step": key[0], "first": index - 1 if key[1] else index, "index": index}
        return [rows.step_from(row) for row in connection.execute(_OF_ITEMS, values)]


def _begin(connection: Connection, call: Call, now: int) -> None:
    """The wait for a worker is no part of a step's time. A call that follows a suspension continues its attempt."""
    place = {"run": call.run_id, "step": call.key[0], "index": rows.item_of(call.key)}
    is_new = call.wakeups is None
    connection.execute(_BEGIN_STEP, place | ({"started_at": now} if is_new and call.attempt == 1 else {}))
    if is_new:
        connection.execute(_BEGIN_ATTEMPT, {**place, "attempt": call.attempt, "started_at": now})
