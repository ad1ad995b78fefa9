"""Follows a step path to where it leads, also if that step has not begun."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from stepwell.app.lookup import find_run, key_of_segment, no_such_step
from stepwell.app.runtime import Runtime
from stepwell.app.viewing import never_begun
from stepwell.core import limits
from stepwell.core.definition import StepDefinition
from stepwell.core.errors import NotFoundError, StepwellError
from stepwell.core.graph import Graph
from stepwell.core.records import StepKey, StepRecord, step_path
from stepwell.core.statuses import Status
from stepwell.store.step_reading import Snapshot

ResultT = TypeVar("ResultT")

_MOST_SEGMENTS = (limits.CALL_DEPTH + 1) * (limits.GROUP_DEPTH + 2)


@dataclass(frozen=True)
class Level:
    """The steps of a run, or of a child run that may not have started."""

    run_id: str | None
    graph: Graph | None
    """Unknown until a called pipeline starts."""
    status: Status


@dataclass(frozen=True)
class Place:
    snapshot: Snapshot
    level: Level
    record: StepRecord
    """Without its output. For a step that has none, a stand-in."""
    is_stored: bool

    @property
    def key(self) -> StepKey:
        return self.record.key

    @property
    def step(self) -> StepDefinition | None:
        return None if self.level.graph is None else self.level.graph.steps[self.key[0]]

    @property
    def has_items(self) -> bool:
        """Whether it is a forEach or a loop as a whole."""
        step = self.step
        return step is not None and self.key[1] is None and (step.for_each is not None or step.repeat is not None)

    @property
    def has_steps(self) -> bool:
        is_group = self.step is not None and self.step.steps is not None and not self.has_items
        return is_group or self.record.child_run_id is not None

    def item_counts(self) -> dict[Status, int]:
        """With those that have not begun."""
        if self.level.run_id is None or not self.has_items:
            return {}
        counts = self.snapshot.item_counts(self.level.run_id, self.key[0])
        if (unbegun := (self.record.item_count or 0) - sum(counts.values())) > 0:
            status = stand_in(self.key, self.record.status).status
            counts[status] = counts.get(status, 0) + unbegun
        return counts

    def inside(self) -> Level:
        if self.record.child_run_id is not None:
            return level_of(self.snapshot, self.record.child_run_id)
        graph = self.level.graph
        return Level(None, graph.inner(self.key[0]) if graph and self.has_steps else None, self.record.status)


async def at_step(runtime: Runtime, run: str, path: str, read: Callable[[Place], ResultT]) -> ResultT:
    """`read` runs in a thread, on one snapshot of the store."""
    keys = [key_of_segment(segment, path) for segment in path.split("/", _MOST_SEGMENTS)]
    if len(keys) > _MOST_SEGMENTS:
        raise StepwellError(f"no step lies more than {_MOST_SEGMENTS} levels deep. Shorten the step path.")
    run_id = (await find_run(runtime, run)).id

    def follow(snapshot: Snapshot) -> ResultT:
        place = _place_in(snapshot, level_of(snapshot, run_id), keys[0], run_id)
        for key in keys[1:]:
            if not place.has_steps and (place.has_items or place.record.status is Status.COMPLETED):
                fix = f"Name an item, as in {place.key[0]}[0]." if place.has_items else "Leave that out."
                raise NotFoundError(f'step "{step_path(place.key)}" has no steps in it, so no "{key[0]}". {fix}')
            place = _place_in(snapshot, place.inside(), key, run_id)
        return read(place)

    return await runtime.stores.steps.look(follow)


def level_of(snapshot: Snapshot, run_id: str) -> Level:
    run = snapshot.run(run_id)
    if run is None:
        raise NotFoundError(f"run {run_id} has been pruned. List the others with: stepwell runs")
    return Level(run.id, snapshot.graph(run), run.status)


def stand_in(key: StepKey, around: Status) -> StepRecord:
    """For what has not begun, given the status of the run or the step that it is part of."""
    if around is Status.SKIPPED:
        return StepRecord(key, Status.SKIPPED, reason="the step around it was skipped")
    return replace(never_begun(key[0], around), key=key)


def _place_in(snapshot: Snapshot, level: Level, key: StepKey, root_id: str) -> Place:
    if level.graph is not None and key[0] not in level.graph.steps:
        raise no_such_step(level.run_id or root_id, key[0], level.graph)
    if record := snapshot.record(level.run_id, key) if level.run_id else None:
        return Place(snapshot, level, record, is_stored=True)
    if key[1] is None:
        return Place(snapshot, level, stand_in(key, level.status), is_stored=False)
    whole = _place_in(snapshot, level, (key[0], None), root_id)
    if key[1] >= _most_items(whole):
        raise NotFoundError(f'step "{key[0]}" has no item or round {key[1]}. They are counted from 0.')
    return Place(snapshot, level, stand_in(key, whole.record.status), is_stored=False)


def _most_items(whole: Place) -> int:
    step, record = whole.step, whole.record
    if step is not None and not whole.has_items:
        return 0
    if step is not None and step.repeat is not None and not record.stands:
        return step.repeat.max
    return limits.ITEMS if record.item_count is None else record.item_count
