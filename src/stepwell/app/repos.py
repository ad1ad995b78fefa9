"""The use cases for repositories."""

import asyncio
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path

from stepwell.adapters.folder_lock import locked
from stepwell.adapters.removal import remove_folder
from stepwell.app.clones import clone_here, discard_clone, make_clone
from stepwell.app.config import expanded
from stepwell.app.followed import followed_repos
from stepwell.app.git_access import git_of
from stepwell.app.hosts import locked_for_all_hosts
from stepwell.app.repo_lookup import name_from, repo_named
from stepwell.app.runtime import Runtime
from stepwell.core.durations import as_datetime
from stepwell.core.errors import ConflictError, NotFoundError, StepwellError, shortened, suggestion
from stepwell.core.values import describe, well_formed
from stepwell.domain.remotes import full_name_in, is_url, without_credentials
from stepwell.domain.shell import RUN_VARIABLE
from stepwell.domain.spaces import Repo

_NAME = re.compile(r"\w[\w.-]{0,49}")


class Repos:
    """`workspace.repos`."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._git = git_of(runtime)

    async def all(self) -> list[Repo]:
        """Oldest first."""
        runtime = self._runtime
        return await runtime.stores.repos.all(runtime.files.workspace) if runtime.has_database else []

    async def get(self, name: str) -> Repo:
        """By id, name or `owner/name`."""
        known = await self.all()
        if (repo := repo_named(name, known)) is None:
            fix = suggestion(name, (each.name for each in known), "List them with: stepwell repos")
            raise NotFoundError(f'there is no repository "{shortened(without_credentials(name))}". {fix}')
        return repo

    async def add(self, source: str | Path, *, name: str | None = None) -> Repo:
        """Registers the repository that holds a folder, or clones a URL. A `Path` is never taken for a URL.

        Adding one again changes nothing.
        """
        if name is not None and not _NAME.fullmatch(name):
            raise StepwellError(f"{describe(name)} cannot name a repository. Use up to 50 letters, digits, _, . and -.")
        text = str(source)
        if not text or not text.isprintable():
            raise StepwellError("a repository's path or URL must be one line of text, such as . for this folder.")
        is_folder = await asyncio.to_thread(os.path.isdir, expanded(text))
        if isinstance(source, str) and is_url(text) and not is_folder:
            return await self._clone(text, name)
        if not is_folder or (root := await self._git.root_of(expanded(text).absolute())) is None:
            cause = "this is in no git repository" if is_folder else "this is not a folder"
            raise StepwellError(
                f"{shortened(without_credentials(text), 200)}: {cause}. Name a repository's folder or its URL."
            )
        if well_formed(str(root)) != str(root):
            raise StepwellError(f"{root}: this path is not UTF-8. Rename the folder.")
        new = self._new(name or name_from(str(root)), root, await self._git.origin_of(root), is_clone=False)
        return await self._register(new, name)

    async def remove(self, name: str, *, force: bool = False) -> Repo:
        """Forgets a repository. Only a clone that Stepwell made is deleted, and with unpushed work only by force."""
        runtime, repo = self._runtime, await self.get(name)
        if repo.is_clone and not force and (work := await self._git.work_in_clone(repo.path)):
            raise ConflictError(f"{'; '.join(work)}. Push that work, or lose it with --force.")
        await runtime.stores.repos.remove(repo)
        # On a shared database, a server ends only the watches that it has kept itself.
        if runtime.is_shared and repo.full_name and repo.full_name.lower() not in await followed_repos(runtime):
            await runtime.stores.pulls.end_watches([repo.full_name.lower()])
        if repo.is_clone:
            with suppress(FileNotFoundError):
                async with locked(repo.path.parent):
                    await discard_clone(repo.path)
        return repo

    async def _clone(self, url: str, name: str | None) -> Repo:
        if url.split() != [url]:
            raise StepwellError("a URL cannot hold a space. Write it as %20.")
        origin, files = without_credentials(url), self._runtime.files
        _ = self._runtime.stores  # Makes .stepwell/.
        files.create()
        files.clones.mkdir(exist_ok=True)
        folder_name = name or name_from(origin)
        new = self._new(folder_name, files.clones / f"{folder_name}-{secrets.token_hex(4)}", origin, is_clone=True)
        async with locked(files.clones), locked_for_all_hosts(self._runtime, "repos"):
            known = await self.all()
            if (same := next((each for each in known if each.is_clone and each.origin == origin), None)) is None:
                if any(each.name == new.name for each in known):
                    raise _name_taken(new.name)
                await make_clone(self._runtime, url, new.path)
                try:
                    return await self._register(new, name)
                except StepwellError:
                    await remove_folder(new.path)
                    raise
        await clone_here(self._runtime, _under_its_name(same, name), url)
        return same

    def _new(self, name: str, path: Path, origin: str | None, *, is_clone: bool) -> Repo:
        runtime = self._runtime
        origin = origin and runtime.mask.text(well_formed(origin))
        remote = (origin, full_name_in(origin or ""), is_clone)
        return Repo(secrets.token_hex(6), name, path, *remote, as_datetime(runtime.clock.now()))

    async def _register(self, new: Repo, asked_name: str | None) -> Repo:
        runtime = self._runtime
        stored = await runtime.stores.repos.add(new, runtime.files.workspace, runtime.environment.get(RUN_VARIABLE))
        if stored.path != new.path:
            raise _name_taken(new.name)
        runtime.on_news()
        return _under_its_name(stored, asked_name)


def _under_its_name(repo: Repo, asked_name: str | None) -> Repo:
    if asked_name not in (None, repo.name):
        raise ConflictError(f'this repository is already registered as "{repo.name}". Use that name, or remove it.')
    return repo


def _name_taken(name: str) -> ConflictError:
    return ConflictError(f'another repository is named "{name}". Choose a name with --name.')
