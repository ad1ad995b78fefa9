"""Brings the logs that this process's bodies write into a shared database, in batches."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Container, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import TypeAlias

from stepwell.adapters.log_spools import Spool, SpoolFolder
from stepwell.core.errors import OutageError, StoreError
from stepwell.core.limits import MIB
from stepwell.core.records import StepKey
from stepwell.domain.logs import Addition, LogKind, LogName
from stepwell.engine.patience import become_patient

Append: TypeAlias = Callable[[int, Sequence[Addition]], Awaitable[None]]
"""Stores a batch, unless one of that number is stored already."""

_GATHERING_SECONDS = 0.1
_MOST_REFUSALS = 3
# Other writers wait while a batch is stored.
_BATCH_BYTES = 2 * MIB
_BATCH_LOGS = 500

_log = logging.getLogger("stepwell")


class LogOutbox:
    """Make it, and open logs, on the event loop. They can be written from any thread."""

    def __init__(self, folder: Path, append: Append) -> None:
        self._folder = SpoolFolder(folder)
        self._append = append
        self._loop = asyncio.get_running_loop()
        self._numbers = count()
        self._spools: dict[Spool, None] = {}
        self._sender: asyncio.Task[None] | None = None
        self._has_news = False
        self._is_awaited = asyncio.Event()
        self._waiters: list[asyncio.Future[None]] = []

    def open(self, run_id: str, key: StepKey, attempt: int) -> "SpooledLogs":
        def spool(kind: LogKind) -> Spool:
            locate = partial(self._folder.place_of, next(self._numbers))
            self._spools[made := Spool(LogName(run_id, key, kind), attempt, locate, self._note_news)] = None
            return made

        return SpooledLogs(spool("log"), spool("transcript"), self._note_news)

    async def flush(self, *, ended_in: Container[str] | None = None) -> None:
        """Returns once all that was written so far is stored, or all that ended calls in those runs have written.

        It waits an outage out, unless the process is ending: then it raises `OutageError`.
        """
        spools = [s for s in self._spools if ended_in is None or (s.is_closed and s.name.run_id in ended_in)]
        owed = [(spool, spool.size) for spool in spools]
        while owed := [(spool, size) for spool, size in owed if spool.stored < size]:
            self._waiters.append(after_a_batch := self._loop.create_future())
            self._is_awaited.set()
            self._begin()
            await after_a_batch

    async def close(self) -> None:
        try:
            await self.flush()
        except OutageError as error:
            _log.error("the end of some logs is lost: %s", error)
        finally:
            spools, self._spools = self._spools, {}
            for spool in spools:
                spool.close()
            if self._sender is not None:
                self._sender.cancel()
                await asyncio.wait([self._sender])
            self._folder.remove()

    def _note_news(self) -> None:
        if not self._has_news:
            self._has_news = True
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self._begin)

    def _begin(self) -> None:
        if self._spools and (self._sender is None or self._sender.done()):
            self._sender = self._loop.create_task(self._send())

    async def _send(self) -> None:
        become_patient()
        is_behind = False
        while is_behind or self._has_news or self._waiters:
            if not is_behind and not self._waiters:
                self._is_awaited.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._is_awaited.wait(), _GATHERING_SECONDS)
            self._has_news = False
            try:
                is_behind = await self._send_batch()
            except Exception as error:
                self._tell_waiters(error)
                return
            self._tell_waiters(None)

    async def _send_batch(self) -> bool:
        """Gives whether it left something behind."""
        batch, is_behind = await asyncio.to_thread(_collect, list(self._spools))
        if batch:
            await self._store(list(batch.values()))
        for spool, addition in batch.items():
            spool.stored += addition.skipped + len(addition.data)
            if is_behind:  # The others go first next time.
                self._spools[spool] = self._spools.pop(spool)
        for spool in [each for each in self._spools if each.is_closed and each.stored == each.size]:
            del self._spools[spool]
            spool.remove()
        return is_behind

    async def _store(self, additions: list[Addition]) -> None:
        """A commit whose answer was lost may have been made, so each try is of the same batch, under one number."""
        number, refusals = secrets.randbits(63), 0
        while True:
            try:
                return await self._append(number, additions)
            except OutageError as error:
                self._tell_waiters(error)
            except StoreError as error:
                # As on a full disk, this costs the log, and never the step.
                if (refusals := refusals + 1) == _MOST_REFUSALS:
                    return _log.error("a part of the logs of run %s is lost: %s", additions[0].name.run_id, error)
            await asyncio.sleep(_GATHERING_SECONDS)

    def _tell_waiters(self, error: Exception | None) -> None:
        waiters, self._waiters = self._waiters, []
        for waiter in (each for each in waiters if not each.done()):
            if error is None:
                waiter.set_result(None)
            else:
                waiter.set_exception(error)


class SpooledLogs:
    def __init__(self, log: Spool, transcript: Spool, on_close: Callable[[], None]) -> None:
        self.write = log.write
        self._log = log
        self._transcript = transcript
        self._on_close = on_close

    def transcribe(self, line: str) -> None:
        self._transcript.write(f"{line}\n")

    def close(self) -> None:
        self._log.close()
        self._transcript.close()
        self._on_close()


def _collect(spools: list[Spool]) -> tuple[dict[Spool, Addition], bool]:
    """A batch, and whether it leaves something behind."""
    batch: dict[Spool, Addition] = {}
    room, has_more = _BATCH_BYTES, False
    for spool in (each for each in spools if each.stored < each.size):
        if not room or len(batch) == _BATCH_LOGS:
            return batch, True
        owed = spool.size - spool.stored
        if addition := spool.next_addition(room):
            batch[spool] = addition
            room -= len(addition.data)
        has_more |= addition is None or addition.skipped + len(addition.data) < owed
    return batch, has_more
