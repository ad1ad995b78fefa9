"""Waits for a database's server to come back. `engine/patience.py` says who does."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from typing import TypeVar

from stepwell.core.errors import OutageError, StoreError

ResultT = TypeVar("ResultT")

_REST_SECONDS = 0.25

_log = logging.getLogger("stepwell")


class LostAnswerError(OutageError):
    """The connection broke during COMMIT. `was_stored` blocks, and tells once the server is back."""

    def __init__(self, message: str, was_stored: Callable[[], bool]) -> None:
        super().__init__(message)
        self.was_stored = was_stored


class Outages:
    def __init__(self, probe: Callable[[], object]) -> None:
        """`probe` blocks, and raises `OutageError` while the server is away."""
        self._probe = probe
        self._turn = asyncio.Lock()
        self._answered_at = -math.inf
        self.longest_seconds = math.inf
        """Nobody waits for an outage that has lasted this long."""
        self._since: float | None = None

    def note_success(self) -> None:
        self._since = None

    async def rest(self, error: OutageError) -> bool:
        """Whether to try again. One waiter asks for all, or they would take every thread from the impatient."""
        failed_at = time.monotonic()
        if self._since is None:
            self._since = failed_at
            _log.error("%s Waiting for it to come back.", error)
        since = self._since
        async with self._turn:
            while self._answered_at < failed_at:
                if time.monotonic() - since >= self.longest_seconds:
                    return False
                await asyncio.sleep(_REST_SECONDS)
                try:
                    await asyncio.to_thread(self._probe)
                except OutageError:
                    continue
                except StoreError:
                    pass  # Each caller meets it for itself.
                self._answered_at = time.monotonic()
        return True

    async def call(self, blocking: Callable[[], ResultT], *, is_patient: bool) -> ResultT:
        while True:
            try:
                result = await asyncio.to_thread(blocking)
            except OutageError as error:
                if not (is_patient and await self.rest(error)):
                    raise
            else:
                self.note_success()
                return result

    async def was_stored(self, error: OutageError) -> bool:
        """Even the impatient wait for this, since they could not tell whether to write again."""
        if not isinstance(error, LostAnswerError):
            return False
        try:
            return await self.call(error.was_stored, is_patient=True)
        except Exception:
            raise OutageError(f"{error} The last change may or may not have been stored.") from None
