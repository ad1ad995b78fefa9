"""Copies what a fork needs, and then stores it.

A crash in between leaves spaces that are on record as opening, and folders of no run. A cleanup sweeps both.
"""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path

from stepwell.adapters.copies import Copier, copy_log, in_thread
from stepwell.adapters.removal import remove_folder
from stepwell.app.fork_planning import ForkPlan
from stepwell.app.git_access import git_of
from stepwell.app.hosts import own_host
from stepwell.app.runtime import Runtime
from stepwell.app.worktrees import Worktrees, space_id_for
from stepwell.core.durations import as_datetime
from stepwell.core.errors import StepwellError
from stepwell.core.forks.inheriting import Heir, inherit, relocate
from stepwell.core.records import RunRecord, idempotency_key
from stepwell.domain.forge import unheard
from stepwell.domain.forks import SharedFork, SpaceCopy
from stepwell.domain.spaces import Space


async def store_fork(runtime: Runtime, plan: ForkPlan) -> RunRecord:
    """Gives it as a pending run that nobody drives yet."""
    engine = runtime.engine
    run = engine.new_run(plan.template, plan.payload, plan.warnings, plan.choice.past.run.event_type)
    heirs = await asyncio.to_thread(inherit, plan.choice, run, engine.services.ids.new_run_id)
    await _Fork(runtime, plan, heirs).store()
    return run


class _Fork:
    def __init__(self, runtime: Runtime, plan: ForkPlan, heirs: list[Heir]) -> None:
        self._runtime = runtime
        self._plan = plan
        self._heirs = heirs
        self._source, self._run = heirs[0].past.run, heirs[0].run
        self._worktrees = Worktrees(runtime)
        files = runtime.files
        self._space_ids = {each.id: space_id_for(f"{self._run.id}/{each.id}") for each in plan.belongings.spaces}
        self._run_folders = {files.run_dirs / heir.past.run.id: files.run_dirs / heir.run.id for heir in heirs}
        self._moves = self._run_folders | {files.spaces / a: files.spaces / b for a, b in self._space_ids.items()}
        self._copier = Copier(runtime.environment, self._moves)
        self._begun: list[Space] = []

    async def store(self) -> None:
        runtime, plan = self._runtime, self._plan
        pairs = [(space, self._copy_of(space)) for space in plan.belongings.spaces]
        async with AsyncExitStack() as stack:
            if any(space.checkouts for space, _ in pairs):
                await stack.enter_async_context(self._worktrees.locked())  # Keeps cleanups from both sides.
            await asyncio.to_thread(plan.belongings.require_on_disk, self._source.id)
            try:
                for space, copy in pairs:
                    await self._copy_worktrees(space, copy)
                has_folders = await self._copy_folders(pairs)
                authors = await asyncio.to_thread(self._authors) if pairs else {}
            except BaseException:
                await self._undo()
                raise
            try:
                copies = [SpaceCopy(space.id, copy, authors) for space, copy in pairs]
                shared = SharedFork(own_host(runtime) if has_folders else None) if runtime.is_shared else None
                await runtime.stores.forks.add(self._heirs, copies, plan.budget_micros, runtime.files.workspace, shared)
            except StepwellError:  # After a cancel, it may yet be stored.
                await self._undo()
                raise

    def _copy_of(self, space: Space) -> Space:
        checkouts = tuple(
            replace(each, path=self._copier.moved(each.path), branch=each.branch and self._branch_for(each.branch))
            for each in space.checkouts
        )
        run_id = next((heir.run.id for heir in self._heirs if heir.past.run.id == space.run_id), self._run.id)
        place = (self._copier.moved(space.folder), checkouts, space.slack_channel)
        made = (run_id, as_datetime(self._run.created_at), space.host)
        return Space(self._space_ids[space.id], space.title, space.mode, "open", *place, *made)

    def _branch_for(self, branch: str) -> str:
        """A name that was made unique by its run's id keeps its shape."""
        if self._source.id in branch:
            return branch.replace(self._source.id, self._run.id)
        return f"{branch}-{self._run.id}"

    async def _copy_worktrees(self, space: Space, copy: Space) -> None:
        if not space.checkouts:
            return
        # Until it opens, each is on record as starting at its head, so that undoing it also removes its branch.
        heads = [await self._copier.head_of(each.path) for each in space.checkouts]
        checkouts = tuple(replace(each, start_commit=head) for each, head in zip(copy.checkouts, heads, strict=True))
        self._begun.append(opening := replace(copy, status="opening", checkouts=checkouts))
        await self._runtime.stores.spaces.add(opening, self._runtime.files.workspace)
        for original, checkout in zip(space.checkouts, checkouts, strict=True):
            await git_of(self._runtime).add_worktree(checkout, copy.id)
            await self._copier.prepare_worktree(original.path, checkout.path)
        await self._copier.copy_folder(self._runtime.files.spaces / space.id)

    async def _copy_folders(self, pairs: list[tuple[Space, Space]]) -> bool:
        """Also points the inherited values at the copies. Gives whether there was a run's folder to copy."""
        found = await asyncio.to_thread(lambda: [each for each in self._run_folders if each.is_dir()])
        for folder in found:
            await self._copier.copy_folder(folder)
        if not self._runtime.is_shared:
            await in_thread(self._copy_logs)
        parts = {_last_two(each): _last_two(self._moves[each]) for each in found} | self._space_ids
        wholes: dict[str, str] = {}
        for space, copy in pairs:
            for old, new in zip(space.checkouts, copy.checkouts, strict=True):
                if old.branch and new.branch:
                    # A name such as "fix" can also be a word in any text.
                    (parts if self._source.id in old.branch else wholes)[old.branch] = new.branch
        await asyncio.to_thread(relocate, self._heirs, parts, wholes)
        return bool(found)

    def _copy_logs(self) -> None:
        files = self._runtime.files
        for heir in self._heirs:
            for record in heir.taken:
                for path_of in (files.log_path, files.transcript_path):
                    copy_log(path_of(heir.past.run.id, record.key), path_of(heir.run.id, record.key))

    def _authors(self) -> dict[str, tuple[str, str]]:
        return {
            idempotency_key(heir.past.run.id, record.key): (idempotency_key(heir.run.id, record.key), heir.run.id)
            for heir in self._heirs
            for record in heir.taken
        }

    async def _undo(self) -> None:
        """What cannot be removed now is left to a cleanup."""
        files = self._runtime.files
        for space in self._begun:
            await self._worktrees.abandon(space, unheard)
        for folder in (parent / heir.run.id for heir in self._heirs for parent in (files.run_dirs, files.logs)):
            with suppress(StepwellError):
                await remove_folder(folder)


def _last_two(run_folder: Path) -> str:
    """Also part of a relative path, and of one from before the workspace was moved."""
    return f"{run_folder.parent.name}/{run_folder.name}"
