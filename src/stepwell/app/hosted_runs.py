"""The embedded engine's store and files, on a database that other hosts share.

A run's folder is asked for where nothing can be awaited. So a run's home is read when the run is taken up, and settled
just after its folder is made, at the latest with its next commit. Only the run's owner makes the folder.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from stepwell.adapters.files import WorkspaceFiles
from stepwell.app.shared_logs import SharedLogs
from stepwell.core.errors import StepError, StoreError
from stepwell.engine.ports import Commit, StoredRun
from stepwell.store.homes import of_run
from stepwell.store.stores import Stores


@dataclass(slots=True)
class _Tree:
    root_id: str
    home: str | None = None
    run_ids: set[str] = field(default_factory=set)
    settling: "asyncio.Task[None] | None" = None


class HostedRuns:
    """Both the `RunStore` and the `RunFiles`."""

    def __init__(self, stores: Stores, files: WorkspaceFiles, logs: SharedLogs) -> None:
        runs = self._runs = stores.runs
        self.find, self.claim, self.send, self.signals = runs.find, runs.claim, runs.send, runs.signals
        self.with_unread_signals = runs.with_unread_signals
        self.why_queued, self.ahead_in = runs.why_queued, runs.ahead_in
        self.workspace, self.open_log = files.workspace, files.open_log
        self._homes = stores.homes
        self._files = files
        self._logs = logs
        self._trees: dict[str, _Tree] = {}
        """Of the runs that this process drives, by the id of each run in it."""
        self._with_new_folder: set[str] = set()
        self._loop: asyncio.AbstractEventLoop | None = None

    async def load(self, root_id: str) -> list[StoredRun]:
        found = await self._runs.load(root_id)
        self._tree_of(root_id, [each.run.id for each in found]).home = await self._homes.host_of_run(root_id)
        return found

    async def commit(self, commit: Commit) -> bool:
        """Whoever reads that a step has ended finds its whole log."""
        tree = self._tree_of(commit.root.id, [changes.run.id for changes in commit.changes])
        await self._logs.flush(ended_in=tree.run_ids)
        await self._settle(tree)
        if was_let_go := await self._runs.commit(commit):
            for run_id in tree.run_ids:
                self._trees.pop(run_id, None)
        return was_let_go

    def run_dir(self, run_id: str) -> Path:
        tree = self._trees.get(run_id)
        if tree is not None and tree.home not in (None, self._files.host):
            raise StepError(
                f'the folder of run {tree.root_id} is on the host "{tree.home}", and this is "{self._files.host}". '
                f"Go on there, with: stepwell retry {tree.root_id}"
            )
        folder = self._files.run_dir(run_id)
        if (tree is None or tree.home is None) and run_id not in self._with_new_folder:
            self._with_new_folder.add(run_id)
            if tree is not None and self._loop is not None:
                with suppress(RuntimeError):  # The loop has closed.
                    self._loop.call_soon_threadsafe(self._settle_soon, tree)
        return folder

    def _tree_of(self, root_id: str, run_ids: list[str]) -> _Tree:
        self._loop = asyncio.get_running_loop()
        tree = self._trees.get(root_id) or _Tree(root_id)
        for run_id in (root_id, *run_ids):
            tree.run_ids.add(run_id)
            self._trees[run_id] = tree
        return tree

    def _settle_soon(self, tree: _Tree) -> None:
        async def settle() -> None:
            with suppress(StoreError):  # The next commit tries again.
                await self._settle(tree)

        tree.settling = tree.settling or asyncio.create_task(settle())

    async def _settle(self, tree: _Tree) -> None:
        if made := self._with_new_folder & tree.run_ids:
            tree.home = tree.home or await self._homes.settle(of_run(tree.root_id), self._files.host)
            self._with_new_folder -= made
