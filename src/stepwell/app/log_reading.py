"""Reads on in many logs of a run, from files or from the database."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeAlias

from stepwell.adapters.step_logs import read_log
from stepwell.app.runtime import Runtime
from stepwell.core.records import StepKey
from stepwell.domain.logs import LogName

LOGS_AT_A_TIME = 200

ReadOn: TypeAlias = Callable[[StepKey, int], Awaitable[tuple[bytes, int]]]
"""Some bytes from an offset on, and the offset to go on from. No bytes means that this is the end so far."""


async def logs_from(runtime: Runtime, run_id: str, offsets: Mapping[StepKey, int]) -> ReadOn:
    """For up to `LOGS_AT_A_TIME` logs. Read the steps' statuses first, so that a log that has ended is read whole."""

    async def from_file(key: StepKey, offset: int) -> tuple[bytes, int]:
        return read_log(runtime.files.log_path(run_id, key), offset)

    if not runtime.is_shared:
        return from_file
    grown = await runtime.stores.logs.with_news({LogName(run_id, key): offset for key, offset in offsets.items()})

    async def from_database(key: StepKey, offset: int) -> tuple[bytes, int]:
        log = grown.get(LogName(run_id, key))
        if log is None or offset >= log.size:
            return b"", offset
        return log.read(offset) if log.whole else await asyncio.to_thread(log.read, offset)

    return from_database
