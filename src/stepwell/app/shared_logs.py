"""Sends this process's logs to the database, where other hosts share that."""

from collections.abc import Container
from functools import partial
from typing import TYPE_CHECKING

from stepwell.adapters.files import WorkspaceFiles
from stepwell.core.records import StepKey
from stepwell.engine.ports import StepLog

if TYPE_CHECKING:
    from stepwell.adapters.log_outbox import LogOutbox
    from stepwell.store.stores import Stores


class SharedLogs:
    """It does nothing until `send_to` is called, and nothing more until a log is opened."""

    def __init__(self, files: WorkspaceFiles) -> None:
        self._files = files
        self._outbox: LogOutbox | None = None

    def send_to(self, stores: "Stores") -> None:
        self._files.open_shared_log = partial(self._open, stores)

    async def flush(self, *, ended_in: Container[str] | None = None) -> None:
        if self._outbox is not None:
            await self._outbox.flush(ended_in=ended_in)

    async def close(self) -> None:
        if self._outbox is not None:
            try:
                await self._outbox.close()
            finally:
                self._outbox = None

    def _open(self, stores: "Stores", run_id: str, key: StepKey, attempt: int) -> StepLog:
        if self._outbox is None:
            from stepwell.adapters.log_outbox import LogOutbox

            self._outbox = LogOutbox(self._files.outbox, stores.logs.append)
        return self._outbox.open(run_id, key, attempt)
