"""Brings a folder's index up to date, for `code.index`."""

import asyncio
import os
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path

from stepwell.adapters.code.reading import FolderReading
from stepwell.adapters.folder_lock import locked
from stepwell.app.clones import clone_here, missing
from stepwell.app.config import expanded
from stepwell.app.git_access import git_of
from stepwell.app.hosts import locked_for_all_hosts, own_host
from stepwell.app.repo_lookup import repo_named
from stepwell.app.runtime import Runtime
from stepwell.bodies.code_index import code_index_body
from stepwell.core.durations import as_datetime
from stepwell.core.errors import NotFoundError, StepwellError, shortened, suggestion
from stepwell.core.values import describe, well_formed
from stepwell.domain.code import ROWS_AT_ONCE, Partition, Pass, ReadFile
from stepwell.domain.remotes import is_url, without_credentials
from stepwell.domain.shell import NEVER_INHERITED
from stepwell.domain.spaces import Repo
from stepwell.engine.registry import Body

_LOCK = "code.lock"


def wired_code_bodies(runtime: Runtime) -> list[Body]:
    return [code_index_body(CodeIndexer(runtime))]


async def folder_named(name: str, start: Path, repos: list[Repo]) -> Path:
    """That of a registered repository, else the path from `start`. It has no link in it, and may not exist."""
    if not name or not name.isprintable():
        raise StepwellError(f"{describe(name)} names no folder. Give a repository's name, or a path such as .")
    repo = repo_named(name, repos)
    return Path(await asyncio.to_thread(os.path.realpath, start / expanded(name) if repo is None else repo.path))


class CodeIndexer:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def index(self, repo: str, folder: Path, log: Callable[[str], None]) -> Pass:
        runtime, store = self._runtime, self._runtime.stores.code
        repos = await runtime.stores.repos.all(runtime.files.workspace)
        if (registered := repo_named(repo, repos)) is not None:
            await clone_here(runtime, registered)
        root = await folder_named(repo, folder, repos)
        await self._check(repo, root, repos)
        repo_id, name = next(((each.id, each.name) for each in repos if each.path == root), (None, None))
        lock = runtime.files.data / _LOCK
        lock.touch()
        # One pass at a time: a second on the same folder finds its work done, and indexing never takes two cores.
        async with locked(lock), locked_for_all_hosts(runtime, f"code:{root}"):
            partition_id = await store.begin(root, repo_id, own_host(runtime))
            changed, removed = await self._update(partition_id, root, log)
            await store.finish(partition_id, now := runtime.clock.now())
            partition = Partition(partition_id, root, repo_id, as_datetime(now))
            return Pass(await store.summary(partition, name), changed, removed)

    async def _check(self, name: str, root: Path, repos: list[Repo]) -> None:
        if not await asyncio.to_thread(os.path.isdir, root):
            if (repo := repo_named(name, repos)) is not None:
                raise missing(self._runtime, repo)
            fix = "Give a folder's path, or register it with: stepwell repos add PATH|URL"
            fix = fix if is_url(name) else suggestion(name, (each.name for each in repos), fix)
            raise NotFoundError(f'there is no repository or folder "{shortened(without_credentials(name))}". {fix}')
        if well_formed(str(root)) != str(root):
            raise StepwellError(f"{root}: this path is not UTF-8. Rename the folder.")
        if await asyncio.to_thread(os.path.exists, root / ".git"):
            # Where git is missing or refuses the repository, what it ignores would be indexed without a word.
            await git_of(self._runtime).root_of(root)

    async def _update(self, partition_id: str, root: Path, log: Callable[[str], None]) -> tuple[int, int]:
        """How many files have changed, and how many are gone."""
        runtime, store = self._runtime, self._runtime.stores.code
        known = await store.known(partition_id)
        withheld = {*NEVER_INHERITED, *runtime.mask.secrets_among(runtime.environment)}
        environment = {name: value for name, value in runtime.environment.items() if name not in withheld}
        reading = FolderReading(root, known, environment, runtime.mask.names)
        files: list[ReadFile] = []
        stamps: dict[str, str] = {}
        changed = rows = 0
        async with aclosing(reading.files()) as read:
            async for file in read:
                if isinstance(file, ReadFile):
                    files.append(file)
                    changed, rows = changed + 1, rows + file.size
                    if file.note:
                        log(f"{file.path}:{file.note_line}: {file.note}")
                elif file.stamp != known[file.path][0]:
                    stamps[file.path] = file.stamp
                # A file's own row costs about as much as ten of its others.
                if rows + 10 * (len(files) + len(stamps)) >= ROWS_AT_ONCE:
                    await store.put(partition_id, files, stamps)
                    files, stamps, rows = [], {}, 0
        if files or stamps:
            await store.put(partition_id, files, stamps)
        if gone := known.keys() - reading.seen:
            await store.forget(partition_id, gone)
        return changed, len(gone)
