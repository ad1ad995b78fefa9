"""Finds what keeps a run from completing, down to the step in the innermost child run."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from stepwell.app.budgeting import Budgeting
from stepwell.app.lookup import is_orphan
from stepwell.app.origins import read_bare
from stepwell.app.runtime import Runtime
from stepwell.core import explanations
from stepwell.core.definition import StepDefinition
from stepwell.core.graph import Graph
from stepwell.core.records import OWN_EVENTS, RunRecord, Suspension, step_path
from stepwell.core.statuses import Status
from stepwell.domain.budgets import BUDGET_EVENTS
from stepwell.domain.gates import GATE_BODY, GATE_EVENTS, REJECTED
from stepwell.domain.obstacles import Obstacle
from stepwell.domain.tickets import ticket_id
from stepwell.domain.waits import WAIT_BODY

if TYPE_CHECKING:
    from stepwell.store.standstills import Sample

MOST_OBSTACLES = 100
MOST_ITEMS = 3
MOST_AWAITED = 20

_PLAN_EVENTS = f"{OWN_EVENTS}plan:"


@dataclass(frozen=True, slots=True)
class _Place:
    run: RunRecord
    step: StepDefinition
    sample: "Sample"
    path: str
    is_idempotent: bool


async def obstacles_of(runtime: Runtime, run: RunRecord) -> list[Obstacle]:
    """In run order."""
    if run.status is Status.PENDING and (ahead := await runtime.stores.standstills.ahead_of(run.id)):
        return [Obstacle("queued", awaited=ahead[0][:MOST_AWAITED], others=ahead[1])]
    found = [Obstacle("ownerless")] if await is_orphan(runtime, run) else []
    if runtime.link and await runtime.link.hand_overs.awaits_worker(run.root_id, runtime.clock.now()):
        found.append(Obstacle("worker"))
    async with aclosing(_Search(runtime).within(*await read_bare(runtime, run.id), None, once=False)) as search:
        async for obstacle in search:
            found.append(obstacle)
            if len(found) == MOST_OBSTACLES:
                break
    return found


class _Search:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._store = runtime.stores.standstills

    async def within(
        self, run: RunRecord, graph: Graph, caller: str | None, *, once: bool
    ) -> AsyncGenerator[Obstacle, None]:
        """`once` is set below a step that is not idempotent."""
        gate_ids = [step.id for step in graph.steps.values() if step.body_key == GATE_BODY and run.status.has_ended]
        samples = await self._store.samples(run.id, gate_ids, REJECTED, MOST_ITEMS)
        failed = [each.record.key for each in samples if each.record.status is Status.FAILED]
        told_by_items = {step_id for step_id, index in failed if index is not None}
        for sample in sorted(samples, key=lambda each: (graph.position[each.record.key[0]], each.record.key[1] or 0)):
            step_id, index = key = sample.record.key
            if index is None and step_id in told_by_items:
                continue
            path = step_path(key) if caller is None else f"{caller}/{step_path(key)}"
            step = graph.steps[step_id]
            async for obstacle in self._at(_Place(run, step, sample, path, step.is_idempotent and not once)):
                yield obstacle
        if run.status is Status.FAILED and not failed:
            yield Obstacle("noTerminal", caller, run.error)

    async def _at(self, place: _Place) -> AsyncIterator[Obstacle]:
        record, others = place.sample.record, place.sample.others
        if record.child_run_id is not None and record.status is not Status.PENDING:
            child, graph = await read_bare(self._runtime, record.child_run_id)
            async for obstacle in self.within(child, graph, place.path, once=not place.is_idempotent):
                yield replace(obstacle, others=obstacle.others + others)
                others = 0
            # A step also fails for what its child gave, or for the time that it took.
            if record.status is not Status.FAILED or child.status is Status.FAILED:
                return
        if own := await self._own(place):
            yield replace(own, step=place.path, is_idempotent=place.is_idempotent, others=others)

    async def _own(self, place: _Place) -> Obstacle | None:
        record, is_stopping = place.sample.record, place.run.outcome is not None
        match record.status:
            case Status.FAILED:
                return _failure(place)
            case Status.CANCELLED if record.attempts and not place.is_idempotent:
                return Obstacle("interrupted")
            case Status.RUNNING if is_stopping and not place.is_idempotent:
                return Obstacle("finishing")
            case Status.RUNNING if record.reason and (queue := await self._store.awaited_queue(place.run, record.key)):
                return Obstacle("worker", message=record.reason, awaited=[queue])
            case Status.PENDING if record.reason == explanations.unregistered(place.step):
                return Obstacle("plugin", awaited=[place.step.body_key or ""])
            case Status.SUSPENDED if record.suspension and not is_stopping:
                return await self._wait(place, record.suspension)
            case Status.COMPLETED:
                answer = await self._store.output(place.run.id, record.key)
                reason = answer.get("reason") if isinstance(answer, dict) else None
                return Obstacle("rejected", message=reason or None)
        return None

    async def _wait(self, place: _Place, suspension: Suspension) -> Obstacle | None:
        """None for a wait that is over, and for one that only keeps a ticket up to date."""
        runtime, run_id = self._runtime, place.run.id
        if not suspension.events:
            return Obstacle("time", until=suspension.until)
        event = suspension.events[0]
        if event.startswith(GATE_EVENTS):
            return Obstacle("gate")
        if event.startswith(_PLAN_EVENTS):
            return Obstacle("plan", awaited=[event.removeprefix(_PLAN_EVENTS).partition(":")[0]])
        if event.startswith(BUDGET_EVENTS):
            daily, now = Budgeting(runtime).daily_micros, runtime.clock.now()
            budget = (await runtime.stores.budgets.standing(run_id, daily, now)).tightest
            return Obstacle("budget", until=suspension.until, budget=budget)
        if place.step.body_key == WAIT_BODY:
            awaited = await self._store.awaited_event(run_id, place.sample.record.key)
            return None if awaited is None else Obstacle("event", awaited=[awaited[0]], match=awaited[1])
        if event.startswith(OWN_EVENTS):
            return None
        if numbers := await self._store.awaited_tickets(run_id, event, MOST_AWAITED):
            return Obstacle("tickets", awaited=[ticket_id(number) for number in numbers])
        events = suspension.events[:MOST_AWAITED]
        return Obstacle("wakeup", message=suspension.reason, awaited=events, until=suspension.until, run_id=run_id)


def _failure(place: _Place) -> Obstacle:
    record, loop = place.sample.record, place.step.repeat
    if place.sample.was_interrupted:
        return Obstacle("interrupted")
    if record.suspension is not None:  # Every other failure clears it.
        return Obstacle("waitedTooLong")
    is_out = loop is not None and record.error == explanations.out_of_rounds(record.item_count or 0, loop.until)
    return Obstacle("outOfRounds" if is_out else "failed", message=record.error)
