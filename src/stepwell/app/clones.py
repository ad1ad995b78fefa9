"""Makes and removes Stepwell's own clones. Each host that shares a database has its own of each."""

import asyncio
from pathlib import Path

from stepwell.adapters.folder_lock import locked
from stepwell.adapters.removal import remove_folder
from stepwell.app.git_access import git_of
from stepwell.app.runtime import Runtime
from stepwell.core.errors import StepwellError
from stepwell.domain.spaces import Repo

PARTIAL_CLONE = ".partial"
"""Where a clone lies while it is made or deleted, under the lock of the clones' folder."""
CLONE_MARK = ".git/stepwell-clone"
"""Tells a clone that a crash has left unregistered from one that a person put there."""


async def make_clone(runtime: Runtime, url: str, clone: Path) -> None:
    """Under the lock. It is there whole, or not at all."""
    partial = clone.with_name(PARTIAL_CLONE)
    await remove_folder(partial)  # What a crash has left.
    try:
        await git_of(runtime).clone(url, partial)
        (partial / CLONE_MARK).touch()
        partial.rename(clone)
    finally:
        await remove_folder(partial)


async def clone_here(runtime: Runtime, repo: Repo, url: str | None = None) -> None:
    """Makes this host's copy of one that another has registered. `url` may hold credentials, which are not stored."""
    if runtime.is_shared and repo.is_clone and repo.origin and not await asyncio.to_thread(repo.path.exists):
        runtime.files.clones.mkdir(exist_ok=True)
        async with locked(runtime.files.clones):
            if not await asyncio.to_thread(repo.path.exists):
                await make_clone(runtime, url or repo.origin, repo.path)


async def discard_clone(clone: Path) -> None:
    """Under the lock. Half a clone could not be told from a stranger's folder, so it is first moved aside."""
    partial = clone.with_name(PARTIAL_CLONE)
    await remove_folder(partial)
    try:
        await asyncio.to_thread(clone.rename, partial)
    except OSError:
        await remove_folder(clone)
    await remove_folder(partial)


def missing(runtime: Runtime, repo: Repo) -> StepwellError:
    if runtime.is_shared and not repo.is_clone:
        fix = "Put it at that path on every host, or register its URL in its place, which each host clones."
        return StepwellError(
            f'the repository "{repo.name}" is not at {repo.path} on the host "{runtime.files.host}". {fix}'
        )
    fix = f"Put it back, or run: stepwell repos remove {repo.name}"
    return StepwellError(f'the repository "{repo.name}" is no longer at {repo.path}. {fix}')
