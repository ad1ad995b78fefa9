"""Sweeps what no record accounts for. Folders are listed before records are read, so nothing new looks orphaned."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stepwell.adapters.folder_lock import locked
from stepwell.adapters.removal import remove_folder
from stepwell.app.clones import CLONE_MARK, PARTIAL_CLONE, discard_clone
from stepwell.app.git_access import git_of
from stepwell.app.hosts import is_another
from stepwell.app.runtime import Runtime
from stepwell.core.errors import StepwellError
from stepwell.domain.cleanup import Verdict

_RUN_ID = re.compile(r"[0-9a-hjkmnp-tv-z]{12}")
# A new run may make its folder just before its first commit.
_STRAY_AFTER_MS = 3_600_000
_NOT_OURS = "Stepwell has no record of making it"


class Leftovers:
    def __init__(self, runtime: Runtime, *, is_dry_run: bool) -> None:
        self._runtime = runtime
        self._files = runtime.files
        self._is_dry_run = is_dry_run

    async def space_folders(self) -> list[Verdict]:
        """Only reported: a space is on record before its folder exists and until that has gone, so no crash left it."""
        store, verdicts = self._runtime.stores.spaces, []
        for path in await asyncio.to_thread(_entries, self._files.spaces):
            is_known = path.name.isascii() and await store.find(path.name, self._files.workspace) is not None
            if not is_known and await asyncio.to_thread(path.exists):
                verdicts.append(Verdict("worktrees", path.name, path, False, _NOT_OURS))
        return verdicts

    async def partitions(self, freed: Collection[Path], *, is_sweep: bool) -> list[Verdict]:
        """Outside a sweep, only the code graphs of the `freed` folders."""
        stores, verdicts = self._runtime.stores, []
        partitions = await stores.code.partitions()
        registered = {repo.id for repo in await stores.repos.all(self._files.workspace)}
        for each in partitions:
            if each.repo_id in registered:
                continue
            root = self._files.workspace / each.root
            if any(folder in freed for folder in (root, *root.parents)):
                reason = "its worktree is freed"
            elif is_sweep and each.repo_id is not None:
                reason = "its repository is no longer registered"
            elif is_sweep and await asyncio.to_thread(_has_gone, root) and await self._was_indexed_here(each.id):
                reason = "its folder has gone"
            else:
                continue
            if not self._is_dry_run:
                await stores.code.drop(each.id)
            verdicts.append(Verdict("codeGraph", str(each.id), root, True, reason))
        return verdicts

    async def run_folders(self) -> list[Verdict]:
        paths = await asyncio.to_thread(_entries, self._files.run_dirs, self._files.logs)
        ids = {path.name for path in paths if _RUN_ID.fullmatch(path.name)}
        known = ids - await self._runtime.stores.pruning.unknown(list(ids))
        verdicts = []
        for path in (path for path in paths if path.name not in known):
            with suppress(FileNotFoundError):  # A prune came first.
                kept = await asyncio.to_thread(self._reason_to_keep_run_folder, path)
                verdict = Verdict("runFolder", path.name, path, kept is None, kept or "its run is no longer stored")
                verdicts.append(await self._carry_out(verdict, remove_folder))
        return verdicts

    async def clones(self) -> list[Verdict]:
        folder, verdicts = self._files.clones, []
        if not await asyncio.to_thread(folder.is_dir):
            return []
        async with locked(folder):
            paths = await asyncio.to_thread(_entries, folder)
            registered = await self._runtime.stores.repos.all(self._files.workspace)
            known = await asyncio.to_thread(lambda: {repo.path.resolve() for repo in registered})
            for path in [path for path in paths if await asyncio.to_thread(path.resolve) not in known]:
                is_partial = path.name == PARTIAL_CLONE
                kept = None if is_partial else await self._reason_to_keep_clone(path)
                cause = "a crash has left it" if is_partial or not self._runtime.is_shared else "it is not registered"
                verdict = Verdict("clone", path.name, path, kept is None, kept or cause)
                verdicts.append(await self._carry_out(verdict, remove_folder if is_partial else discard_clone))
        return verdicts

    async def _was_indexed_here(self, partition_id: str) -> bool:
        runtime = self._runtime
        return not (runtime.is_shared and is_another(runtime, await runtime.stores.code.host_of(partition_id)))

    def _reason_to_keep_run_folder(self, path: Path) -> str | None:
        changed_at = path.lstat().st_mtime * 1000
        if not _RUN_ID.fullmatch(path.name) or path.is_symlink() or not path.is_dir():
            return _NOT_OURS
        if changed_at > self._runtime.clock.now() - _STRAY_AFTER_MS:
            return "it is under an hour old, so its run may be starting"
        repository = next(path.rglob(".git"), None)
        return None if repository is None else f"{repository.parent} is a git checkout, which may hold work"

    async def _reason_to_keep_clone(self, path: Path) -> str | None:
        if await asyncio.to_thread(lambda: path.is_symlink() or not (path / CLONE_MARK).is_file()):
            return _NOT_OURS
        if await asyncio.to_thread(_entries, path / ".git/worktrees"):
            return "it has worktrees"
        try:
            return "; ".join(await git_of(self._runtime).work_in_clone(path)) or None
        except StepwellError as error:
            return str(error)

    async def _carry_out(self, verdict: Verdict, remove: Callable[[Path], Awaitable[None]]) -> Verdict:
        try:
            if verdict.is_freed and not self._is_dry_run:
                await remove(verdict.path)
        except StepwellError as error:
            return replace(verdict, is_freed=False, reason=str(error), is_fault=True)
        return verdict


def _entries(*folders: Path) -> list[Path]:
    return sorted(path for folder in folders for path in folder.glob("*"))


def _has_gone(folder: Path) -> bool:
    """One that cannot be looked at has not."""
    try:
        folder.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
