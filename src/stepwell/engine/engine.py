"""Drives runs in this process: starts them, takes them over, and lets them go."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from stepwell.core.concurrency import LimitReachedError
from stepwell.core.errors import StoreError
from stepwell.core.graph import Graph
from stepwell.core.ledger import Ledger
from stepwell.core.records import RunRecord, Signal
from stepwell.engine.base import Drive, Engine
from stepwell.engine.driver import RunDriver
from stepwell.engine.ports import Commit, Queues
from stepwell.engine.queueing import Lookouts
from stepwell.engine.services import Services
from stepwell.engine.slots import SlotPool
from stepwell.engine.tree import RunTree


class PipelineEngine(Engine[Drive]):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._slots = SlotPool(services.settings.max_concurrent_steps)
        self._lookouts = Lookouts(services, services.store, self) if isinstance(services.store, Queues) else None
        self._poller: asyncio.Task[None] | None = None
        self._is_pausing = False

    @property
    def owner(self) -> str:
        return self.services.presence.owner

    async def reach(self) -> None:
        """It needs nothing but the store."""

    async def begin(self, run: RunRecord, graph: Graph) -> Drive:
        return await self._stored(self._drive(RunTree(self.services, graph, Ledger(run, is_new=True)), ()))

    def take_up(self, run: RunRecord, graph: Graph) -> Drive:
        return self._drive(RunTree(self.services, graph, Ledger(run)), ())

    async def resume(self, run: RunRecord) -> Drive | None:
        return await self._adopt(run, reopen=False)

    async def retry(self, run: RunRecord) -> Drive | None:
        return await self._adopt(run, reopen=True)

    async def send(self, root_id: str, signal: Signal) -> bool:
        was_stored = await self.services.store.send(signal)
        if root_id in self.drives:
            self.drives[root_id].driver.notify_of_signals()
        return was_stored

    def pause(self, *, force: bool = False) -> None:
        """Stops the bodies and leaves every run resumable. Without `force`, non-idempotent ones may finish."""
        self._is_pausing = True
        for drive in self.drives.values():
            drive.driver.pause(force=force)

    def check_ownership(self) -> None:
        """For when this process may have passed for dead. A run that was taken over stops all its bodies."""
        for drive in self.drives.values():
            drive.driver.check_ownership()

    def interrupt_bodies(self) -> None:
        """For when it is about to."""
        for drive in self.drives.values():
            drive.driver.interrupt_bodies()

    async def close(self) -> None:
        self.pause()
        while True:
            if self._lookouts is not None:
                await self._lookouts.close()
            if not self.drives:
                break
            await asyncio.wait([drive.task for drive in self.drives.values()])
        if self._poller is not None:
            self._poller.cancel()
            await asyncio.wait([self._poller])

    async def _adopt(self, run: RunRecord, *, reopen: bool) -> Drive | None:
        if self.is_driven(run):
            return None
        services = self.services
        self._claiming.add(run.id)
        try:
            if run.owner not in (None, services.presence.owner):
                await services.presence.clean_up_after(run.owner)
            if not await services.store.claim(run, services.presence.owner):
                return None
            root, *children = await services.store.load(run.id)
            signals = await services.store.signals(run.id, 0)
            ledger = Ledger(root.run, root.records)
            if reopen:
                self._reopen(ledger, root.graph, signals)
            return await self._stored(self._drive(RunTree(services, root.graph, ledger, children), signals))
        except LimitReachedError:
            await services.store.commit(Commit(run, services.presence.owner, [], [], let_go=True))
            raise
        finally:
            self._claiming.discard(run.id)

    def _drive(self, tree: RunTree, signals: Sequence[Signal]) -> Drive:
        driver = RunDriver(self.services, self._slots, self._lookouts, tree)
        if self._is_pausing:
            driver.pause(force=False)
        drive = self.drives[driver.run.id] = Drive(driver, asyncio.create_task(self._see_through(driver, signals)))
        # Whoever waits for the run gets its error, and a run that nobody waits for stays resumable.
        drive.task.add_done_callback(lambda task: task.cancelled() or task.exception())
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll_signals())
        return drive

    async def _stored(self, drive: Drive) -> Drive:
        await drive.driver.is_stored.wait()
        if drive.task.done():
            drive.task.result()
        return drive

    async def _see_through(self, driver: RunDriver, signals: Sequence[Signal]) -> None:
        try:
            await driver.drive(signals)
        except Exception as error:
            if not isinstance(error, LimitReachedError):
                self.on_fault(driver.run.id, error)
            raise
        finally:
            del self.drives[driver.run.id]

    async def _poll_signals(self) -> None:
        services = self.services
        while self.drives:
            await services.clock.sleep(services.settings.signal_poll_ms)
            with suppress(StoreError):  # The next round sees the same signals.
                for run_id in await services.store.with_unread_signals(services.presence.owner):
                    if run_id in self.drives:
                        self.drives[run_id].driver.notify_of_signals()
