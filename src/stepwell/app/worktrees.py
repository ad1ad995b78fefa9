"""Opens spaces, and frees their worktrees.

A space is on record before git is asked for anything, so whatever a crash leaves can be found and undone.
"""

import asyncio
import base64
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from stepwell.adapters.folder_lock import locked
from stepwell.adapters.removal import remove_folder
from stepwell.app.git_access import git_of
from stepwell.app.hosts import own_host, require_here
from stepwell.app.repo_lookup import RepoLookup, Start
from stepwell.app.runtime import Runtime
from stepwell.core.durations import as_datetime
from stepwell.core.errors import StepwellError, shortened
from stepwell.domain.messaging import Opening, Warn
from stepwell.domain.spaces import Checkout, Space


class Worktrees:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._git = git_of(runtime)

    async def open(self, opening: Opening, warn: Warn) -> str:
        store, root = self._runtime.stores.spaces, self._runtime.files.workspace
        space_id = space_id_for(opening.key)
        if (earlier := await store.find(space_id, root)) is not None:
            if earlier.status == "open":
                return space_id
            fix = f"Retry the run there, or first: stepwell spaces delete {space_id} --force"
            require_here(self._runtime, earlier, f"It was left half made. {fix}")
            async with self.locked():
                await self._undo(earlier)
        space = await self._plan(space_id, opening, warn)
        try:
            await store.add(space, root)
            for checkout in space.checkouts:
                await self._git.add_worktree(checkout, space_id)
            if not await store.mark_open(space_id):
                raise StepwellError(f"space {space_id} was deleted while it opened. Retry the run to open it again.")
        except BaseException:
            await self.abandon(space, warn)
            raise
        return space_id

    async def abandon(self, space: Space, warn: Warn) -> None:
        """For one that never opened."""
        try:
            await self._undo(space)
        except StepwellError as error:
            warn(f"space {space.id} is left half made: {error} Then run: stepwell spaces delete {space.id}")

    async def work_in(self, space: Space) -> list[str]:
        """In words, what freeing the worktrees would lose."""
        work = [each for checkout in space.checkouts for each in await self._git.work_in(checkout)]
        return work + await self.loose_files_in(space)

    async def loose_files_in(self, space: Space) -> list[str]:
        """In words, what lies beside the checkouts."""
        holder = self._holder(space.id)
        loose = await asyncio.to_thread(lambda: {*holder.glob("*")} - {each.path for each in space.checkouts})
        return [f"{holder} holds {shortened(min(loose).name)}, which is in no repository"] if loose else []

    def locked(self) -> AbstractAsyncContextManager[int]:
        """A cleanup holds this, so that it never removes what a retry makes anew in the same place."""
        self._runtime.files.spaces.mkdir(exist_ok=True)
        return locked(self._runtime.files.spaces)

    async def free(self, space: Space) -> None:
        """Removes nothing but what was made for the space. One with no checkout only borrows its folder."""
        await self.remove(space.id, space.checkouts)

    async def remove(self, space_id: str, checkouts: Sequence[Checkout]) -> None:
        for checkout in reversed(checkouts):
            await self._git.remove_worktree(checkout, space_id)
        await remove_folder(self._holder(space_id))

    async def _undo(self, space: Space) -> None:
        await self.free(space)
        await self._runtime.stores.spaces.forget(space.id)

    async def _plan(self, space_id: str, opening: Opening, warn: Warn) -> Space:
        lookup, holder = RepoLookup(self._runtime, self._git), self._holder(space_id)
        starts = [await lookup.start_of(entry, opening.folder, warn) for entry in opening.repos]
        checkouts = tuple(_checkouts(starts, holder, opening.branch))
        folder = holder if len(checkouts) > 1 else checkouts[0].path if checkouts else opening.folder
        # Every host has the workspace's own folders.
        host = own_host(self._runtime) if folder.is_relative_to(self._runtime.files.data) else None
        source = (opening.run_id, as_datetime(self._runtime.clock.now()), host)
        return Space(
            space_id, opening.title, opening.mode, "opening", folder, checkouts, opening.slack_channel, *source
        )

    def _holder(self, space_id: str) -> Path:
        return self._runtime.files.spaces / space_id


def space_id_for(key: str) -> str:
    return base64.b32encode(hashlib.sha256(key.encode()).digest()).decode()[:12].lower()


def _checkouts(starts: Sequence[Start], holder: Path, branch: str | None) -> Iterator[Checkout]:
    taken: set[str] = set()
    for start in starts:
        source = start.source
        name, count = source.name, 1
        while name.casefold() in taken:
            count += 1
            name = f"{source.name}-{count}"
        taken.add(name.casefold())
        yield Checkout(holder / name, source.id, source.path, source.full_name, start.commit, branch, start.pr_number)
