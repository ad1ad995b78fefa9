"""Turns the engine's commits into `Progress`, with no database read."""

import asyncio
from collections.abc import Callable

from stepwell.app.runtime import Runtime
from stepwell.app.viewing import step_of, summary_of
from stepwell.app.views import Progress, RunSummary, StepRun
from stepwell.core.graph import Graph
from stepwell.core.ledger import Changes
from stepwell.core.records import RunRecord, step_path

ItemCounts = dict[str, tuple[int, int]]


class Watcher:
    def __init__(self, runtime: Runtime, callback: Callable[[Progress], object]) -> None:
        self._runtime = runtime
        self._callback = callback
        self._children: dict[str, RunRecord] = {}
        self._loops: dict[str, frozenset[str]] = {}
        self._counts: dict[str, ItemCounts] = {}

    def __call__(self, graph: Graph, changes: Changes) -> None:
        run = changes.run
        self._loops[run.id] = graph.loops
        if run.parent_id is not None:
            self._children[run.id] = run
        steps, counts = [step_of(record) for record in changes.steps], self._count_items(changes)
        # Called from the loop, so that an error in it cannot stop the run. By then this commit's parents are known.
        asyncio.get_running_loop().call_soon(self._deliver, run, summary_of(run), steps, counts)

    def _deliver(self, run: RunRecord, summary: RunSummary, steps: list[StepRun], counts: ItemCounts) -> None:
        if summary.status.has_ended:
            self._counts.pop(run.id, None)
            for known in (self._children, self._loops):
                asyncio.get_running_loop().call_soon(known.pop, run.id, None)
        loops = self._loops.get(run.id, frozenset())
        self._callback(Progress(summary, steps, run.root_id, self._prefix(run), counts, loops, self._is_in_item(run)))

    def _is_in_item(self, run: RunRecord | None) -> bool:
        if run is None or run.parent_id is None or run.parent_key is None:
            return False
        step_id, index = run.parent_key
        is_item = index is not None and step_id not in self._loops.get(run.parent_id, ())
        return is_item or self._is_in_item(self._children.get(run.parent_id))

    def _prefix(self, run: RunRecord) -> str:
        if run.parent_id is None or run.parent_key is None:
            return ""
        parent = self._children.get(run.parent_id)
        # After a resume, a run in the middle may not have changed yet.
        above = self._prefix(parent) if parent else "" if run.parent_id == run.root_id else "…/"
        return f"{above}{step_path(run.parent_key)}/"

    def _count_items(self, changes: Changes) -> ItemCounts:
        counts, changed = self._counts.setdefault(changes.run.id, {}), set()
        for record in changes.steps:
            step_id, index = record.key
            if index is not None and step_id in counts:
                ended, total = counts[step_id]
                counts[step_id] = (min(ended + record.status.has_ended, total), total)
                changed.add(step_id)
        for record in changes.steps:
            if record.item_count is not None:
                step_id, total = record.key[0], record.item_count
                counts[step_id] = (self._ended_items(changes, step_id, total), total)
                changed.add(step_id)
        return {step_id: counts[step_id] for step_id in changed}

    def _ended_items(self, changes: Changes, step_id: str, total: int) -> int:
        """Includes those that ended before a resume, in a root run."""
        drive = self._runtime.drive_of(changes.run.id)
        if drive is None:
            here = (each for each in changes.steps if each.key[0] == step_id and each.key[1] is not None)
            return self._counts[changes.run.id].get(step_id, (sum(each.status.has_ended for each in here), 0))[0]
        records = drive.driver.machine.ledger.records
        return sum(item.status.has_ended for index in range(total) if (item := records.get((step_id, index))))
