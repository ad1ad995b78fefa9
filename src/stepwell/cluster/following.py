"""Watches a run that workers drive, and tells the listeners what they would hear if this process drove it."""

import asyncio
import math
from contextlib import suppress
from dataclasses import replace

from stepwell.cluster.ports import HandOverStore
from stepwell.core.errors import StoreError
from stepwell.core.explanations import NO_WORKER
from stepwell.core.ledger import Changes
from stepwell.core.records import HANDED_OVER, RunRecord, StepKey, StepRecord
from stepwell.core.statuses import Status
from stepwell.engine.services import Services

_POLL_MS = 100
_RESTS_PER_READ = 5
_PATIENCE_MS = 5000


class Follower:
    def __init__(
        self, run_id: str, services: Services, store: HandOverStore, is_paused: asyncio.Event, since: int | None
    ) -> None:
        """What ended before `since` is no news."""
        self.run_id = run_id
        self._services = services
        self._store = store
        self._is_paused = is_paused
        self._since = since or 0
        self._began = services.clock.now()
        self._runs: dict[str, object] = {}
        self._steps: dict[str, dict[StepKey, object]] = {}
        self._completed: set[str] = set()

    async def wait(self) -> None:
        """An outage of the database is waited out, as the workers do."""
        clock = self._services.clock
        while not self._is_paused.is_set():
            began = clock.now()
            with suppress(StoreError):
                if not await self._is_going():
                    return
            # A large run is read less often, so that watching it stays a small part of the work.
            rest = max(_POLL_MS, min(_RESTS_PER_READ * (clock.now() - began), _PATIENCE_MS))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_paused.wait(), rest / 1000)

    async def _is_going(self) -> bool:
        # Read first, so that the news which follows is no older.
        is_going = await self._store.is_going(self.run_id, self._services.clock.now())
        if self._services.listeners:
            found = await self._store.progress(self.run_id, self._completed)
            news = [(graph, changes) for graph, all_of_it in found if (changes := self._news_in(all_of_it))]
            self._services.announce(news)
        return is_going

    def _news_in(self, found: Changes) -> Changes | None:
        run = found.run
        run.warnings += self._waits_for_workers(found)
        known = self._steps.setdefault(run.id, {})
        changed = [record for record in found.steps if known.get(record.key) != _mark(record)]
        is_first = run.id not in self._runs
        has_run_changed = self._runs.get(run.id) != (mark := _mark_of_run(run))
        self._runs[run.id] = mark
        known.update((record.key, _mark(record)) for record in changed)
        if run.status is Status.COMPLETED:
            self._completed.add(run.id)
            del self._steps[run.id], self._runs[run.id]
        if is_first and run.parent_id is not None and (run.finished_at or self._since) < self._since:
            return None
        # The items that have ended count toward a step that has not.
        steps = [each for each in changed if not is_first or each.key[1] is not None or not self._is_old(each)]
        steps.sort(key=lambda record: (record.finished_at or math.inf, record.key[1] is None))
        return replace(found, steps=steps) if steps or has_run_changed else None

    def _waits_for_workers(self, found: Changes) -> list[str]:
        """Nearly all are over at once, so only a long one is told of, and as a warning."""
        long_ago = self._services.clock.now() - _PATIENCE_MS
        waits = [NO_WORKER] if found.run.owner == HANDED_OVER and self._began < long_ago else []
        for record in found.steps:
            if record.status is Status.RUNNING and record.reason and record.attempt:
                if record.key[1] in (None, 0) and max(record.attempt.started_at, self._began) < long_ago:
                    waits.append(f'step "{record.key[0]}" has not begun: {record.reason}')
                record.reason = None
        return waits

    def _is_old(self, record: StepRecord) -> bool:
        return record.finished_at is not None and record.finished_at < self._since


def _mark(record: StepRecord) -> object:
    return record.status, record.attempts, record.item_count, record.finished_at, record.reason


def _mark_of_run(run: RunRecord) -> object:
    return run.status, run.reason, len(run.warnings), run.usage
