"""Runs transactions for the event loop. Whatever writes are waiting are committed together."""

import asyncio
import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection

from stepwell.core.errors import OutageError, StoreError
from stepwell.engine.patience import is_patient
from stepwell.store.connector import Connector
from stepwell.store.outages import LostAnswerError, Outages

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")

Writer = Callable[[Connection, list[ItemT]], Sequence[ResultT]]
"""Stores several items at once, and gives a result for each."""

_QUICK_SECONDS = 0.003
"""While syncs take less than this on average, the event loop makes them itself."""
_GATHERING_TURNS = 3
"""While several runs are writing, a commit waits this many turns of the loop for those a step behind to join it."""
_PARTING_SECONDS = 3
"""How long a process that is ending waits for the server."""


@dataclass(slots=True)
class Job:
    writer: Writer[Any, Any]
    item: Any
    future: "asyncio.Future[Any]"
    is_patient: bool
    result: Any = None
    error: BaseException | None = None

    def answer(self) -> None:
        if self.future.cancelled():
            return
        if self.error is None:
            self.future.set_result(self.result)
        else:
            self.future.set_exception(self.error)


class Database:
    """The simulator replaces `read` and `dispatch`, which hold the threads, and runs the rest as it is."""

    def __init__(self, connector: Connector) -> None:
        self.connector = connector
        self._outages = Outages(partial(connector.read, lambda _: None))
        self._recoveries: set[asyncio.Task[None]] = set()
        self._waiting: list[Job] = []
        self._batches: queue.SimpleQueue[list[Job] | None] = queue.SimpleQueue()
        self._is_busy = self._was_shared = False
        self._thread: threading.Thread | None = None
        self._impatient: Connection | None = None
        self._recent_seconds = 0.0

    async def read(self, query: Callable[[Connection], ResultT]) -> ResultT:
        """Runs on one snapshot, and never blocks a writer."""
        return await self._outages.call(partial(self.connector.read, query), is_patient=is_patient())

    async def peek(self, query: Callable[[Connection], ResultT]) -> ResultT:
        """As `read`, for a few rows found by an index, which take less time than a thread does to wake."""
        if self.connector.connect_impatiently is not None:
            with suppress(StoreError):
                self._impatient = self._impatient or self.connector.connect_impatiently()
                with self.connector.transaction(self._impatient, self.connector.begin_read):
                    return query(self._impatient)
        return await self.read(query)

    async def write(self, change: Callable[[Connection], ResultT]) -> ResultT:
        """Returns once the change is on disk, once. If it raises, nothing was stored.

        `change` may be called again after a failure. A write that waits out an outage can be overtaken by later ones.
        """
        return await self.write_item(_each_by_itself, change)

    def write_item(self, writer: Writer[ItemT, ResultT], item: ItemT) -> "asyncio.Future[ResultT]":
        """As `write`, for small and frequent changes: items that wait for the same writer reach it in one call."""
        future: asyncio.Future[ResultT] = asyncio.get_running_loop().create_future()
        self._enqueue(Job(writer, item, future, is_patient()))
        return future

    def stop_waiting(self, *, force: bool = False) -> None:
        """For a process that is ending. A write whose COMMIT went unanswered may then raise though it was stored."""
        self._outages.longest_seconds = 0 if force else min(_PARTING_SECONDS, self._outages.longest_seconds)
        if force:
            self.connector.hang_up_after(_PARTING_SECONDS)

    def close(self) -> None:
        for recovery in self._recoveries:
            recovery.cancel()
        if self._thread is not None:
            self._batches.put(None)
            self._thread.join()
        if self._impatient is not None:
            self._impatient.close()
        self.connector.engine.dispose()

    def dispatch(self, jobs: list[Job]) -> None:
        """Has the jobs committed, and then reported."""
        if self._commit_in_place(jobs):
            self.report(jobs)
            return
        if self._thread is None:
            self._thread = threading.Thread(target=self._serve, name="stepwell-writer", daemon=True)
            self._thread.start()
        self._batches.put(jobs)

    def commit(self, connection: Connection, jobs: list[Job]) -> None:
        try:
            self._transact(connection, jobs)
        except Exception as error:
            if len(jobs) == 1 or isinstance(error, OutageError):
                for job in jobs:
                    job.error = error
            else:
                # One refused write must not fail those that happened to share its transaction.
                for job in jobs:
                    self.commit(connection, [job])

    def report(self, jobs: list[Job]) -> None:
        cut_off: dict[OutageError, list[Job]] = {}
        for job in jobs:
            if isinstance(job.error, OutageError):
                cut_off.setdefault(job.error, []).append(job)
            else:
                job.answer()
        for error, group in cut_off.items():
            self._recoveries.add(recovery := asyncio.create_task(self._recover(group, error)))
            recovery.add_done_callback(self._recoveries.discard)
        if not cut_off:
            self._outages.note_success()
        if self._waiting:
            self._hand_over()
        else:
            self._is_busy = False

    async def _recover(self, jobs: list[Job], error: OutageError) -> None:
        """On the loop, so that the writer is free to refuse the impatient meanwhile."""
        try:
            was_stored = await self._outages.was_stored(error)
        except OutageError as doubt:
            for job in jobs:
                job.error = doubt
                job.answer()
            return
        # If a lost answer has been settled, the server is back.
        is_back = isinstance(error, LostAnswerError)
        for job in jobs:
            job.error = None if is_back else error
            if was_stored or not (job.is_patient or is_back):
                job.answer()
        left = [job for job in jobs if not job.future.done()]
        is_worth_it = is_back or (left and await self._outages.rest(error))
        for job in left:
            if is_worth_it:
                job.error = None
                self._enqueue(job)
            else:
                job.answer()

    def _enqueue(self, job: Job) -> None:
        self._waiting.append(job)
        if not self._is_busy:
            self._is_busy = True
            job.future.get_loop().call_soon(self._hand_over, _GATHERING_TURNS if self._was_shared else 0)

    def _commit_in_place(self, jobs: list[Job]) -> bool:
        """On a fast disk, waking a thread and being woken by it take longer than the commit does.

        A held lock, a slow disk and any error are all left to the thread, so the loop never waits for long twice.
        """
        connect = self.connector.connect_impatiently
        if connect is None or self._recent_seconds > _QUICK_SECONDS or any(j.writer is _each_by_itself for j in jobs):
            return False
        try:
            self._impatient = self._impatient or connect()
            self._transact(self._impatient, jobs)
        except Exception:
            return False
        return True

    def _transact(self, connection: Connection, jobs: list[Job]) -> None:
        by_writer: dict[Writer[Any, Any], list[Job]] = {}
        for job in jobs:
            by_writer.setdefault(job.writer, []).append(job)
        with self.connector.transaction(connection, self.connector.begin_write):
            for writer, group in by_writer.items():
                for job, result in zip(group, writer(connection, [job.item for job in group]), strict=True):
                    job.result = result
            began = time.monotonic()
        self._recent_seconds += (time.monotonic() - began - self._recent_seconds) / 8

    def _hand_over(self, turns_left: int = 0) -> None:
        if turns_left:
            asyncio.get_running_loop().call_soon(self._hand_over, turns_left - 1)
            return
        jobs, self._waiting = self._waiting, []
        self._was_shared = len(jobs) > 1
        self.dispatch(jobs)

    def _serve(self) -> None:
        connection = None
        while (jobs := self._batches.get()) is not None:
            try:
                connection = connection or self.connector.connect()
                self.commit(connection, jobs)
            except Exception as error:
                for job in jobs:
                    job.error = error
            with suppress(RuntimeError):  # The loop has closed.
                jobs[0].future.get_loop().call_soon_threadsafe(self.report, jobs)
        if connection is not None:
            connection.close()


def _each_by_itself(connection: Connection, changes: list[Callable[[Connection], ResultT]]) -> list[ResultT]:
    return [change(connection) for change in changes]
