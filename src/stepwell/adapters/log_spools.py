"""Holds what a body writes until the database has it.

It is held in files, which take a write at once, cost no memory, and drop the middle of a log that is past the limit.
"""

import fcntl
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from stepwell.adapters.removal import remove_tree
from stepwell.adapters.step_logs import LogFile, LogWriter, log_size
from stepwell.domain.logs import Addition, LogName, read_span

# A folder is made a moment before it is locked.
_LOCKED_AFTER_SECONDS = 60


class Spool:
    """One call's log, or its transcript."""

    def __init__(self, name: LogName, attempt: int, locate: Callable[[], Path], on_news: Callable[[], None]) -> None:
        self.name = name
        self.stored = 0
        """The offset up to which nothing is left to store."""
        self.is_closed = False
        self._attempt = attempt
        self._locate = locate
        self._on_news = on_news
        self._writer = LogWriter(locate)

    @property
    def size(self) -> int:
        return self._writer.size

    def write(self, text: str) -> None:
        self._writer.write(text)
        self._on_news()

    def close(self) -> None:
        self._writer.close()
        self.is_closed = True

    def next_addition(self, most: int) -> Addition | None:
        """It blocks. `None` if there is none now."""
        log = LogFile(self._locate(), self.size)
        start = log.gap.stop if self.stored in log.gap else self.stored
        stop = min(start + most, log.gap.start if log.gap and start < log.gap.start else log.size)
        with suppress(OSError):
            if data := read_span(log, start, stop):
                return Addition(self.name, self._attempt, data, not self.stored, start - self.stored)
            if start in LogFile(log.head, max(self.size, log_size(log.head))).gap:
                return None  # The writer has just dropped it.
        self.stored = stop  # Someone has removed the file.
        return None

    def remove(self) -> None:
        if self.size:
            with suppress(OSError):
                self._locate().unlink(missing_ok=True)
                remove_tree(self._locate().with_suffix(".end"))


class SpoolFolder:
    """One process's. It is locked, which tells it from that of a process that has died."""

    def __init__(self, parent: Path) -> None:
        self._folder = parent / os.urandom(8).hex()

    def place_of(self, number: int) -> Path:
        _ = self._lock
        return self._folder / f"{number}.log"

    def remove(self) -> None:
        if "_lock" in vars(self):
            with suppress(OSError):
                remove_tree(self._folder)
            os.close(self._lock)
            del self._lock

    @cached_property
    def _lock(self) -> int:
        self._folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(self._folder, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        return descriptor


def remove_abandoned_spools(parent: Path) -> None:
    for folder in parent.glob("*"):
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                if os.fstat(descriptor).st_mtime < time.time() - _LOCKED_AFTER_SECONDS:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove_tree(folder)
            finally:
                os.close(descriptor)
