"""Drives one tree of runs: store what happened, then act on it, then wait."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from stepwell.core.concurrency import Line
from stepwell.core.errors import OutageError, StepError, StoreError
from stepwell.core.explanations import left_queued
from stepwell.core.records import RunRecord, Signal, StepRecord
from stepwell.core.results import StepResult
from stepwell.core.statuses import Status
from stepwell.core.usage import Charge
from stepwell.engine.body_call import BodyCall
from stepwell.engine.context import StepContext
from stepwell.engine.patience import become_patient
from stepwell.engine.ports import Commit, OwnershipLostError, Queues, Timer
from stepwell.engine.queueing import Lookouts
from stepwell.engine.services import Services
from stepwell.engine.slots import SlotPool
from stepwell.engine.tree import LiveRun, RunTree

_COMMIT_RETRY_MS = (50, 250, 1000)


class RunDriver:
    """Only its own loop changes the tree. Bodies, timers and other runs leave word in the inbox."""

    def __init__(self, services: Services, slots: SlotPool, lookouts: Lookouts | None, tree: RunTree) -> None:
        self.machine = tree.root.machine
        self.run = self.machine.run
        self.is_stored = asyncio.Event()
        """Set after the first commit, or once the driver has ended."""
        self._services = services
        self._slots = slots
        self._lookouts = lookouts
        self._tree = tree
        self._limited = self.machine.graph.limited
        self._loop = asyncio.get_running_loop()
        self._thread = threading.get_ident()
        self._inbox: deque[Callable[[int], None]] = deque()
        self._has_news = asyncio.Event()
        self._has_mail = False
        self._calls: dict[StepRecord, tuple[LiveRun, BodyCall]] = {}
        self._timers: dict[LiveRun, tuple[int, Timer]] = {}
        self._due: dict[LiveRun, None] = {}
        self._awaiting_store: list[asyncio.Event] = []
        self._is_abandoned = self._is_in_doubt = False
        self._held_slots = 0
        self._used_slots = 0

    def notify_of_signals(self) -> None:
        self._has_mail = True
        self._has_news.set()

    def pause(self, *, force: bool) -> None:
        self._post(lambda _: self._tree.pause(force=force))

    def check_ownership(self) -> None:
        """The next turn commits even if nothing has changed, which is refused if the run has been taken over."""
        self._is_in_doubt = True
        self._has_news.set()

    def interrupt_bodies(self) -> None:
        """Stops those that another owner would run again. They start anew if the run is still this process's."""
        for record, (live, call) in self._calls.items():
            if live.machine.is_idempotent(record):
                call.stop(force=False)
        self.check_ownership()

    async def drive(self, signals: Sequence[Signal]) -> None:
        """Returns once the run has been let go: ended, paused, or waiting for something from outside."""
        try:
            if self._limited is not None and self._lookouts is not None and self.run.status is Status.PENDING:
                self._tree.deliver(signals, self._services.clock.now())
                if not await self._wait_for_a_place(self._lookouts, Line.of(self._limited, self.run.payload)):
                    return
                signals = ()
            now = self._services.clock.now()
            self._tree.begin(signals, now)
            self._tree.tick(self._tree.live.values(), now)
            while not await self._turn():
                await self._has_news.wait()
        except BaseException as error:
            await self._abandon(force=not isinstance(error, StoreError) or isinstance(error, OwnershipLostError))
            raise
        finally:
            self.is_stored.set()
            for _, timer in self._timers.values():
                timer.cancel()
            self._used_slots = 0
            self._return_slots(wants_more=False)

    async def _turn(self) -> bool:
        self._has_news.clear()
        now = self._services.clock.now()
        due, self._due = self._due, {}
        # Before a deadline is judged, any answer that was stored in time is read.
        if self._has_mail or any(live.machine.timers.suspended for live in due):
            self._has_mail = False
            self._tree.deliver(await self._services.store.signals(self.run.id, self.run.signals_read), now)
        while self._inbox:
            self._inbox.popleft()(now)
        self._tree.tick(due, now)
        starts = self._tree.advance(now, self._acquire_slot)
        self._return_slots(wants_more=self._tree.wants_slot)
        let_go = not self._used_slots and self._tree.may_be_let_go(now)
        awaiting = len(self._awaiting_store)
        if await self._store(let_go):
            return True
        self.is_stored.set()
        self._release(awaiting)
        if let_go:
            self.notify_of_signals()
        for live, record in starts:
            self._start(live, record)
        for record, force in self._tree.stops:
            if record in self._calls:
                self._calls[record][1].stop(force=force)
        self._tree.stops.clear()
        return False

    async def _store(self, let_go: bool) -> bool:
        for live in self._tree.changed:
            self._set_timer(live)
        commit, news = self._tree.take_commit(self._services.presence.owner, let_go=let_go)
        is_in_doubt, self._is_in_doubt = self._is_in_doubt, False
        was_let_go = bool(news or let_go or is_in_doubt) and await self._commit(commit)
        if not self.is_stored.is_set():
            become_patient()  # Whoever started the run has its answer.
        self._services.announce(news)
        return was_let_go

    async def _commit(self, commit: Commit) -> bool:
        """A result may have cost money or be unrepeatable, so a passing fault is waited out."""
        for delay in _COMMIT_RETRY_MS:
            try:
                return await self._services.store.commit(commit)
            except (OwnershipLostError, OutageError):
                raise
            except StoreError:
                await self._services.clock.sleep(delay)
        return await self._services.store.commit(commit)

    async def _abandon(self, *, force: bool) -> None:
        """Nothing more can be stored, so the run stays as it is on disk, as after a crash."""
        self._return_slots(wants_more=False)
        self._is_abandoned = True
        self._release(len(self._awaiting_store))
        for record, (live, call) in self._calls.items():
            if force or live.machine.is_idempotent(record):
                call.stop(force=force)
        if self._calls:
            await asyncio.wait([call.task for _, call in self._calls.values()])

    # The queue

    async def _wait_for_a_place(self, lookouts: Lookouts, line: Line) -> bool:
        """False if the run was let go instead. Where a server watches, it is let go at once."""
        # The transaction that stores a new run decides whether it has a place.
        await self._store_root(let_go=False)
        lookout: asyncio.Task[RunRecord | None] | None = None
        try:
            while await self._is_queued(lookouts.queues, line):
                idle = lookout.result() if lookout and lookout.done() and not lookout.cancelled() else None
                if idle is not None:
                    self.run.reason = left_queued(str(self.run.reason), idle.id)
                is_watched = self._services.settings.linger_ms is not None
                let_go = self.run.status.has_ended or self._tree.is_paused or is_watched or idle is not None
                if await self._store_root(let_go=let_go):
                    return False
                self.is_stored.set()
                if not let_go:
                    if lookout is None:
                        lookout = lookouts.watch(line.id, self.run.id)
                        lookout.add_done_callback(lambda _: self._has_news.set())
                    await self._has_news.wait()
            return True
        finally:
            lookouts.leave(line.id, self.run.id)

    async def _is_queued(self, queues: Queues, line: Line) -> bool:
        run, store = self.run, self._services.store
        self._has_news.clear()
        self._tree.deliver(await store.signals(run.id, run.signals_read), self._services.clock.now())
        reason, now = await queues.why_queued(run.id, line), self._services.clock.now()
        while self._inbox:
            self._inbox.popleft()(now)
        return self._tree.stays_queued(reason, now)

    async def _store_root(self, *, let_go: bool) -> bool:
        self._tree.changed[self._tree.root] = None
        return await self._store(let_go)

    # Bodies

    def _start(self, live: LiveRun, record: StepRecord) -> None:
        services, machine = self._services, live.machine
        step = machine.step_of(record)
        body = services.bodies.get(step.body_key)
        assert body is not None
        context: StepContext = StepContext(
            live.scene.around(step, record.key[1]),
            record.attempts,
            machine.timers.wakeups(record.suspension.events) if record.suspension else None,
            services.files.open_log(machine.run.id, record.key, record.attempts),
            services.mask,
            partial(self._report, live, record),
            self._stored,
        )
        self._calls[record] = (live, BodyCall(body, machine.graph, context, partial(self._hear_result, live, record)))

    def _report(self, live: LiveRun, record: StepRecord, news: Charge | str) -> None:
        def apply(now: int) -> None:
            # A thread that was given up on may report too late.
            if record in self._calls:
                self._tree.report(live, record, news, now)

        self._post(apply)

    async def _stored(self) -> None:
        if not self._is_abandoned:
            self._awaiting_store.append(is_stored := asyncio.Event())
            self._has_news.set()
            await is_stored.wait()
        if self._is_abandoned:
            raise StepError("its run can no longer be stored.")

    def _release(self, count: int) -> None:
        """Only those who waited before the commit began: it holds nothing that was reported later."""
        for is_stored in self._awaiting_store[:count]:
            is_stored.set()
        del self._awaiting_store[:count]

    def _hear_result(self, live: LiveRun, record: StepRecord, result: StepResult) -> None:
        def apply(now: int) -> None:
            del self._calls[record]
            self._free_slot()
            self._tree.finish(live, record, result, now)

        self._post(apply)

    def _post(self, action: Callable[[int], None]) -> None:
        self._inbox.append(action)
        if threading.get_ident() == self._thread:
            self._has_news.set()
        else:
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self._has_news.set)

    # Slots

    def _acquire_slot(self) -> bool:
        if self._held_slots == self._used_slots:
            if not self._slots.acquire(self._receive_slot):
                return False
            self._held_slots += 1
        self._used_slots += 1
        return True

    def _receive_slot(self) -> None:
        self._held_slots += 1
        self._has_news.set()

    def _free_slot(self) -> None:
        """A run keeps its last slot for the next step, which makes that one commit. Others go to runs that wait."""
        self._used_slots -= 1
        if self._held_slots > 1 and self._slots.is_contended:
            self._held_slots -= 1
            self._slots.release()

    def _return_slots(self, *, wants_more: bool) -> None:
        if not wants_more:
            self._slots.withdraw(self._receive_slot)
        while self._held_slots > self._used_slots:
            self._held_slots -= 1
            self._slots.release()

    # Timers

    def _set_timer(self, live: LiveRun) -> None:
        at = None if live.machine.run.status.has_ended else live.machine.timers.next_at()
        if live in self._timers:
            if self._timers[live][0] == at:
                return
            self._timers.pop(live)[1].cancel()
        if at is not None:
            self._timers[live] = (at, self._services.clock.call_at(at, partial(self._ring, live)))

    def _ring(self, live: LiveRun) -> None:
        self._timers.pop(live, None)
        self._due[live] = None
        self._has_news.set()
