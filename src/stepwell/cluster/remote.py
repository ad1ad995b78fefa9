"""The engine of a process that only starts runs and watches them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Protocol

from stepwell.cluster.following import Follower
from stepwell.cluster.ports import HandOverStore
from stepwell.core.errors import StoreError
from stepwell.core.graph import Graph
from stepwell.core.ledger import Ledger
from stepwell.core.records import HANDED_OVER, RunRecord, Signal, is_on_temporal
from stepwell.engine.base import Engine
from stepwell.engine.ports import Commit
from stepwell.engine.services import Services


class Nudging(Protocol):
    async def nudge(self, run_id: str) -> bool: ...


class RemoteEngine(Engine[Follower]):
    """It stores first and tells Temporal second. What it does not live to tell, a worker's relay does."""

    def __init__(self, services: Services, store: HandOverStore, connect: Callable[[], Awaitable[Nudging]]) -> None:
        super().__init__(services)
        self._store = store
        self._connect = connect
        self._nudges: set[asyncio.Task[None]] = set()
        self._is_paused = asyncio.Event()

    @property
    def owner(self) -> str:
        return HANDED_OVER

    async def reach(self) -> None:
        await self._connect()

    async def begin(self, run: RunRecord, graph: Graph) -> Follower:
        await self.services.store.commit(_handing_over(Ledger(run, is_new=True), graph))
        return self.take_up(run, graph)

    def take_up(self, run: RunRecord, graph: Graph) -> Follower:
        return self._followed(run.id, is_new=True)

    async def resume(self, run: RunRecord) -> Follower | None:
        """A run that workers drive already is followed, as is one that they take up first."""
        services = self.services
        if not is_on_temporal(run.owner) and not run.status.has_ended:
            if self.is_driven(run):
                return None
            await self.reach()
            if run.owner is not None:
                await services.presence.clean_up_after(run.owner)
            await services.store.claim(run, HANDED_OVER)
        return self._followed(run.id, is_new=False)

    async def retry(self, run: RunRecord) -> Follower | None:
        if self.is_driven(run):
            return None
        await self.reach()
        store = self.services.store
        root, *_ = await store.load(run.id)
        if root.run.status is not run.status or (ended_at := root.run.finished_at) is None:
            return None
        ledger = Ledger(root.run, root.records)
        self._reopen(ledger, root.graph, await store.signals(run.id, 0))
        if not await self._store.reopen(ended_at, _handing_over(ledger, root.graph)):
            return None
        return self._followed(run.id, is_new=False)

    async def send(self, root_id: str, signal: Signal) -> bool:
        was_stored = await self.services.store.send(signal)
        if was_stored:
            self._nudge(root_id)
        return was_stored

    def is_driven(self, run: RunRecord) -> bool:
        return run.owner is not None and (is_on_temporal(run.owner) or self.services.presence.is_alive(run.owner))

    def pause(self, *, force: bool = False) -> None:
        """Only the watching ends."""
        self._is_paused.set()

    async def close(self) -> None:
        self.pause()
        await asyncio.gather(*self._nudges)

    def _followed(self, run_id: str, *, is_new: bool) -> Follower:
        self._nudge(run_id)
        return Follower(
            run_id, self.services, self._store, self._is_paused, None if is_new else self.services.clock.now()
        )

    def _nudge(self, run_id: str) -> None:
        async def nudge() -> None:
            with suppress(StoreError):
                await (await self._connect()).nudge(run_id)

        self._nudges.add(task := asyncio.create_task(nudge()))
        task.add_done_callback(self._nudges.discard)


def _handing_over(ledger: Ledger, graph: Graph) -> Commit:
    changes = ledger.take_changes()
    assert changes is not None
    return Commit(ledger.run, HANDED_OVER, [changes], [graph] if changes.is_new else [], limited=graph.limited)
