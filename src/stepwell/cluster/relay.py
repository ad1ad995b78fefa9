"""Carries to Temporal what has been stored for a run, whether or not whoever stored it lived to say so."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from itertools import islice

from stepwell.cluster.ports import HandOverStore
from stepwell.core.errors import StoreError
from stepwell.engine.ports import Clock

_POLL_MS = 250
_AGAIN_MS = 30_000
_ALL_MS = 300_000
_AT_A_TIME = 20


class Relay:
    def __init__(self, store: HandOverStore, clock: Clock, nudge: Callable[[str], Awaitable[bool]]) -> None:
        self._store = store
        self._clock = clock
        self._nudge = nudge
        self._told: dict[str, tuple[object, int]] = {}
        self._all_at = 0

    async def work(self) -> None:
        """Until it is cancelled."""
        while True:
            with suppress(StoreError):
                await self._relay(self._clock.now())
            await self._clock.sleep(_POLL_MS)

    def nudge_all_soon(self) -> None:
        """For when Temporal may have lost workflows."""
        self._told, self._all_at = {}, 0

    async def _relay(self, now: int) -> None:
        wanting = await self._store.in_need_of_a_turn(now)
        self._told = {
            run_id: (mark, at)
            for run_id, (mark, at) in self._told.items()
            if wanting.get(run_id) == mark and now - at < _AGAIN_MS
        }
        for run_id in await self._nudge_all(run_id for run_id in wanting if run_id not in self._told):
            self._told[run_id] = (wanting[run_id], now)
        # This starts again a workflow that someone has terminated, or that a Temporal server has lost.
        if now >= self._all_at:
            held = await self._store.held_by_workflows()
            if len(await self._nudge_all(held)) == len(held):
                self._all_at = now + _ALL_MS

    async def _nudge_all(self, run_ids: Iterable[str]) -> list[str]:
        """Gives those that were told. It stops where Temporal does not answer."""
        told: list[str] = []
        waiting = iter(run_ids)
        while some := list(islice(waiting, _AT_A_TIME)):
            heard = await asyncio.gather(*map(self._nudge, some))
            told += [run_id for run_id, was_heard in zip(some, heard, strict=True) if was_heard]
            if not any(heard):
                break
        return told
