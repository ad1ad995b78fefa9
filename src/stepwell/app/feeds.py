"""Follows runs by polling the database, so that it makes no difference which process drives them."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from stepwell.app.lookup import is_orphan
from stepwell.app.runtime import Runtime
from stepwell.app.viewing import never_begun, step_of, summary_of
from stepwell.app.views import RunSummary, StepRun
from stepwell.core.errors import NotFoundError
from stepwell.core.records import RunRecord

if TYPE_CHECKING:
    from stepwell.store.history import Mark

_POLL_MS = 200
_LONGEST_REST_MS = 10_000
_REST_PER_WORK = 20
_SWEEP_MS = 1000
# A run's end is stamped before it is committed, and the commit can wait for a lock.
_COMMIT_LAG_MS = 120_000
_RUNS_AT_A_TIME = 20
_MOST_WATCHED = 2000


def rest_ms(work_ms: int) -> int:
    """The wait between polls. It grows with their cost, so that a follower takes a small share of one core."""
    return max(_POLL_MS, min(work_ms * _REST_PER_WORK, _LONGEST_REST_MS))


async def summarize(runtime: Runtime, run: RunRecord) -> RunSummary:
    return summary_of(run, is_orphan=await is_orphan(runtime, run))


@dataclass(frozen=True, slots=True)
class StepProgress:
    step: StepRun
    item_counts: tuple[int, int] | None
    """For a forEach that has its list: how many items have ended, and how many it has."""


async def follow_run(runtime: Runtime, run_id: str) -> AsyncIterator[tuple[RunSummary | None, list[StepProgress]]]:
    """The run, without its payload, and all of its steps. Then whichever of them have changed, until it ends."""
    last: RunSummary | None = None
    known: dict[str, StepProgress] = {}
    while True:
        began = runtime.clock.now()
        tally = await runtime.stores.history.tally(run_id)
        if tally is None:
            raise NotFoundError(f"run {run_id} has been pruned.")
        outline, changed = tally.outline, []
        for step_id in outline.graph.order:
            record = outline.records.get((step_id, None)) or never_begun(step_id, outline.run.status)
            counts = None if record.item_count is None else (tally.ended_items.get(step_id, 0), record.item_count)
            if (progress := StepProgress(step_of(record), counts)) != known.get(step_id):
                known[step_id] = progress
                changed.append(progress)
        run = await summarize(runtime, outline.run)
        rest = rest_ms(runtime.clock.now() - began)
        if changed or run != last:
            yield None if run == last else run, changed
        if run.status.has_ended:
            return
        last = run
        await runtime.clock.sleep(rest)


class RunsFeed:
    """The root runs of a workspace, each time that one is added or changes.

    Frequent polls look only at new runs and those that a process has. Rarer sweeps catch the rest: a run that was
    taken up and let go between two polls.
    """

    def __init__(self, runtime: Runtime, since: int | None, *, with_payloads: bool) -> None:
        self.since = runtime.clock.now() if since is None else since
        """Whatever happened before this time has been given out. A new feed can go on from it."""
        self._is_catching_up = since is not None
        self._with_payloads = with_payloads
        self._runtime = runtime
        self._history = runtime.stores.history
        self._marks: dict[str, Mark] = {}
        self._owned: list[str] = []

    async def open(self) -> None:
        """Whatever is read after this, the changes follow on from it."""
        if not self._is_catching_up:
            self._marks = await self._history.marks_since(self.since - _COMMIT_LAG_MS)

    async def changes(self) -> AsyncIterator[RunSummary]:
        clock = self._runtime.clock
        sweep_in = position = 0
        while True:
            began, is_sweep = clock.now(), sweep_in <= 0
            last_position = await self._history.last_position()
            if is_sweep:
                marks = await self._history.marks_since(self.since - _COMMIT_LAG_MS)
                sweep_in = max(_SWEEP_MS, rest_ms(3 * (clock.now() - began)))
            else:
                marks = await self._history.marks_of_active(position, self._owned)
            rest = _POLL_MS if is_sweep else rest_ms(clock.now() - began)
            async for run in self._news(marks):
                yield run
            if is_sweep:
                self._marks, self.since = marks, began
            else:
                self._marks |= marks
            self._owned = list(islice((run_id for run_id, mark in marks.items() if mark.is_owned), _MOST_WATCHED))
            position, sweep_in = last_position, sweep_in - rest
            await clock.sleep(rest)

    async def _news(self, marks: "dict[str, Mark]") -> AsyncIterator[RunSummary]:
        changed = [run_id for run_id, mark in marks.items() if mark != self._marks.get(run_id)]
        oldest_first = iter(sorted(changed, key=marks.__getitem__))
        while some := list(islice(oldest_first, _RUNS_AT_A_TIME)):
            for run in await self._history.each(some, with_payloads=self._with_payloads):
                yield await summarize(self._runtime, run)
