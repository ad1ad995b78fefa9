"""Removes from this host what was pruned, deleted or cleaned up on another that shares its database."""

import asyncio
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from stepwell.adapters.log_spools import remove_abandoned_spools
from stepwell.adapters.removal import remove_folder
from stepwell.app.leftovers import Leftovers
from stepwell.app.runtime import Runtime
from stepwell.app.space_cleanup import SpaceCleanup
from stepwell.app.worktrees import Worktrees
from stepwell.core.errors import StepwellError, StoreError
from stepwell.core.values import Json, encode
from stepwell.domain.cleanup import Order, Verdict
from stepwell.domain.spaces import Checkout

SWEEP_EVERY_MS = 300_000

_log = logging.getLogger("stepwell")


async def sweep_this_host(runtime: Runtime) -> None:
    """For any process to call now and then. On SQLite it does nothing.

    What cannot be removed is logged, and tried again the next time. It raises only `StoreError`.
    """
    if runtime.is_shared and await asyncio.to_thread(runtime.files.data.exists):
        await _Sweep(runtime).sweep()


class _Sweep:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._store = runtime.stores.holdings
        self._files = runtime.files
        self._leftovers = Leftovers(runtime, is_dry_run=False)

    async def sweep(self) -> None:
        files = self._files
        names = await asyncio.to_thread(lambda: {each.name for top in self._of_runs for each in top.glob("*")})
        await self._store.note_runs(files.host, names)
        chores = await self._store.chores_of(files.host)
        await self._remove_runs(chores.run_ids)
        for space_id, checkouts in chores.checkouts.items():
            with _logging_faults():
                await self._remove_space(space_id, checkouts)
        await self._clean_up(chores.orders)
        with _logging_faults():
            _log_faults(await self._leftovers.clones())
        await asyncio.to_thread(remove_abandoned_spools, files.outbox)

    @property
    def _of_runs(self) -> tuple[Path, Path]:
        return self._files.run_dirs, self._files.logs

    async def _remove_runs(self, run_ids: Sequence[str]) -> None:
        removed = []
        for run_id in run_ids:
            with _logging_faults():
                for top in self._of_runs:
                    await remove_folder(top / run_id)
                removed.append(run_id)
        await self._store.release(self._files.host, "run", removed)

    async def _remove_space(self, space_id: str, checkouts: Sequence[Json]) -> None:
        root, worktrees = self._files.workspace, Worktrees(self._runtime)
        async with worktrees.locked():
            # A retry opens a space of the same id.
            reopened = await self._runtime.stores.spaces.find(space_id, root)
            if reopened is None or reopened.host != self._files.host:
                await worktrees.remove(space_id, [Checkout.from_json(each, root) for each in checkouts])
                await self._leftovers.partitions({self._files.spaces / space_id}, is_sweep=False)
        await self._store.release(self._files.host, "space", [space_id])

    async def _clean_up(self, orders: Mapping[str, Json]) -> None:
        """Each space is judged anew, as by the cleanup itself. One that is kept is left to the next cleanup."""
        by_order: dict[str, list[str]] = {}
        for space_id, order in orders.items():
            by_order.setdefault(encode(order), []).append(space_id)
        for space_ids in by_order.values():
            with _logging_faults():
                order = Order.from_json(orders[space_ids[0]], self._files.workspace)
                verdicts = await SpaceCleanup(self._runtime, order).clean(only=space_ids)
                await self._leftovers.partitions({each.path for each in verdicts if each.is_freed}, is_sweep=False)
                await self._store.release(self._files.host, "cleanup", space_ids)
                for each in verdicts:
                    if not each.is_freed:
                        _log.warning("%s was not cleaned up: %s", each.path, each.reason)


def _log_faults(verdicts: Sequence[Verdict]) -> None:
    for verdict in verdicts:
        if verdict.is_fault:
            _log.warning("%s was not cleaned up: %s", verdict.path, verdict.reason)


@contextmanager
def _logging_faults() -> Iterator[None]:
    try:
        yield
    except StoreError:
        raise
    except (StepwellError, OSError) as error:
        _log.warning("%s", error)
