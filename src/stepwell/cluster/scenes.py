"""What a step sees, read from the database by the worker that runs it."""

import asyncio
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass

from stepwell.cluster.ports import AttemptStore
from stepwell.core import step_set
from stepwell.core.graph import FINALLY
from stepwell.core.records import StepKey, StepRecord
from stepwell.core.state import StateLog
from stepwell.core.step_set import StepSet
from stepwell.engine.services import Services
from stepwell.engine.surroundings import RunScene

_MOST_KEPT = 64


@dataclass
class _Known:
    scene: RunScene
    records: dict[StepKey, StepRecord]
    state: StateLog
    steps: StepSet = step_set.EMPTY


class Scenes:
    """A step sees only its ancestors, whose results are final. So each is read once, however many steps follow."""

    def __init__(self, services: Services, store: AttemptStore) -> None:
        self._services = services
        self._store = store
        self._kept: OrderedDict[str, _Known] = OrderedDict()
        self._lock = asyncio.Lock()

    async def of(self, run_id: str, step_id: str, own: Iterable[StepRecord]) -> RunScene:
        async with self._lock:
            return await self._ready_for(await self._kept_run(run_id), step_id, own)

    async def _kept_run(self, run_id: str) -> _Known:
        known = self._kept[run_id] = self._kept.get(run_id) or await self._read_run(run_id)
        self._kept.move_to_end(run_id)
        if len(self._kept) > _MOST_KEPT:
            self._kept.popitem(last=False)
        return known

    async def _read_run(self, run_id: str) -> _Known:
        services, stored = self._services, await self._store.run(run_id)
        run, group, called_from = stored.run, None, None
        if run.parent_id is not None and (key := run.parent_key) is not None:
            # `finally` also sees what failed, and how the run ends, which a retry changes.
            parent = await (self._read_run if key[0] == FINALLY else self._kept_run)(run.parent_id)
            if parent.scene.graph.steps[key[0]].steps is not None:
                await self._ready_for(parent, key[0], await self._store.record(run.parent_id, key))
            group, called_from = parent.scene.group_at(key, services.bodies.catalog), (parent.scene, key)
        records: dict[StepKey, StepRecord] = {}
        state = StateLog(stored.graph, records)
        scene = RunScene(stored.graph, run, records, state, services.files, services.home_of, group, called_from)
        return _Known(scene, records, state)

    async def _ready_for(self, known: _Known, step_id: str, own: Iterable[StepRecord]) -> RunScene:
        graph = known.scene.graph
        if missing := step_set.difference(graph.ancestors[step_id], known.steps):
            step_ids = [graph.order[position] for position in step_set.descending(missing)]
            found = await self._store.records(known.scene.run.id, step_ids)
            known.records.update((record.key, record) for record in found)
            for record in found:
                if record.key[1] is None and record.stands:
                    known.state.add(graph.steps[record.key[0]], record)
            known.steps = step_set.union(known.steps, missing)
        # The body of a call that was given up on may come late, with a record that is no longer true.
        if not step_set.contains(known.steps, graph.position[step_id]):
            known.records.update((record.key, record) for record in own)
        return known.scene
