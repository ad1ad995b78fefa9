"""Finds the repository, and the commit in it, that an entry of `repoIds` names."""

import asyncio
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from stepwell.app.clones import clone_here, missing
from stepwell.app.config import expanded
from stepwell.app.runtime import Runtime
from stepwell.core.errors import NotFoundError, StepwellError, shortened, suggestion
from stepwell.core.values import describe
from stepwell.domain.git import GitPort
from stepwell.domain.messaging import UnreachableError, Warn
from stepwell.domain.remotes import full_name_in, host_in, is_full_name, is_url, may_be_on, without_credentials
from stepwell.domain.spaces import Repo

_PULL_REQUEST = re.compile(r"(.+)#([0-9]{1,15})")
_LONGEST_ENTRY = 4096


@dataclass(frozen=True, slots=True)
class Source:
    """A repository, registered or not."""

    name: str
    path: Path
    full_name: str | None
    id: str | None = None
    is_clone: bool = False


@dataclass(frozen=True, slots=True)
class Start:
    source: Source
    commit: str
    pr_number: int | None = None


def name_from(text: str) -> str:
    """A repository's name, from the last part of its path or URL."""
    last = re.split(r"[/:]", text.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
    return re.sub(r"[^\w.-]+", "-", last).lstrip(".-")[:50] or "repo"


def repo_named(name: str, repos: Iterable[Repo]) -> Repo | None:
    """By id or name, else by a forge's full name, in which letter case does not count."""
    fitting = [repo for repo in repos if name in (repo.id, repo.name) or _is_full_name(name, repo.full_name)]
    return next(iter(fitting), None)


class RepoLookup:
    def __init__(self, runtime: Runtime, git: GitPort) -> None:
        self._runtime = runtime
        self._git = git

    async def start_of(self, entry: str, folder: Path, warn: Warn) -> Start:
        """A relative path starts at `folder`."""
        if not entry or len(entry) > _LONGEST_ENTRY or not entry.isprintable():
            raise StepwellError(f"{describe(entry)} names no repository. Write repo, repo@ref or repo#number.")
        repos = await self._runtime.stores.repos.all(self._runtime.files.workspace)
        pull = _PULL_REQUEST.fullmatch(entry)
        if pull and (source := await self._source(pull[1], folder, repos)):
            return Start(source, await self._git.fetch_pull_request(source.path, int(pull[2])), int(pull[2]))
        # A path and a ref can each hold an @.
        for cut in (len(entry), *(at.start() for at in re.finditer("(?<=.)@", entry))):
            if source := await self._source(entry[:cut], folder, repos):
                return Start(source, await self._commit(source, entry[cut + 1 :] or "HEAD", warn))
        if is_url(entry):
            raise StepwellError(f"{shortened(without_credentials(entry))} is a URL. Run stepwell repos add URL first.")
        name = re.split("(?<=.)[@#]", entry)[0]
        if await self._source(name, folder, repos):
            raise NotFoundError(f"{describe(entry)} names no pull request. After # comes a pull request's number.")
        fix = "Give a repository's path, or register it with: stepwell repos add PATH|URL"
        if is_full_name(name):
            url = f"{self._runtime.config.github.site}/{name}.git"
            fix = f"If it is on GitHub, register it with: stepwell repos add {url}"
        raise _not_found(name, folder, repos, fix)

    async def full_name_of(self, name: str, folder: Path, site: str) -> str:
        """The `owner/name` of a repository on the forge at `site`, whether or not there is a copy here."""
        if is_full_name(name):
            return name
        runtime, fix = self._runtime, "Write owner/name, a registered name, or a path such as ."
        if not name or len(name) > _LONGEST_ENTRY or not name.isprintable() or is_url(name):
            raise StepwellError(f"{describe(without_credentials(name))} names no repository. {fix}")
        repos = await runtime.stores.repos.all(runtime.files.workspace) if runtime.has_database else []
        repo = repo_named(name, repos)
        if runtime.is_shared and repo is not None and not await asyncio.to_thread(repo.path.exists):
            path, origin = repo.path, repo.origin  # Another host has registered it.
        elif (source := await self._source(name, folder, repos)) is not None:
            path, origin = source.path, await self._git.origin_of(source.path)
        else:
            raise _not_found(name, folder, repos, "Write owner/name, a registered name, or a repository's path.")
        if origin is None:
            raise StepwellError(f"{path} has no origin. Write owner/name, or run: git remote add origin URL")
        full_name = full_name_in(origin)
        if full_name is None or not is_full_name(full_name) or not may_be_on(origin, site):
            fix = "Write owner/name, or for GitHub Enterprise set github.apiUrl in stepwell.yaml."
            raise StepwellError(f"the origin of {path}, {shortened(origin)}, is not on {host_in(site)}. {fix}")
        return full_name

    async def _source(self, name: str, folder: Path, repos: list[Repo]) -> Source | None:
        if (repo := repo_named(name, repos)) is not None:
            await clone_here(self._runtime, repo)
            if await self._root_of(repo.path) != repo.path.resolve():
                raise missing(self._runtime, repo)
            return _registered(repo)
        if own := await self._root_of(self._runtime.files.workspace):
            source = await self._at(own, repos)
            if name == name_from(str(own)) or _is_full_name(name, source.full_name):
                return source
        path = folder / expanded(name)
        root = await self._root_of(path)
        # A mistyped name must not pass for the repository around some folder that is called so.
        if root is None or not (name.startswith((".", "/", "~")) or root == path.resolve()):
            return None
        return await self._at(root, repos)

    async def _root_of(self, folder: Path) -> Path | None:
        return await self._git.root_of(folder) if await asyncio.to_thread(os.path.isdir, folder) else None

    async def _at(self, root: Path, repos: list[Repo]) -> Source:
        if (repo := next((each for each in repos if each.path == root), None)) is not None:
            return _registered(repo)
        return Source(name_from(str(root)), root, full_name_in(await self._git.origin_of(root) or ""))

    async def _commit(self, source: Source, ref: str, warn: Warn) -> str:
        spellings = [ref, f"refs/remotes/origin/{ref}"]
        if source.is_clone:
            # Nobody pulls in a clone of Stepwell's, so its origin's word counts.
            spellings.reverse()
            try:
                await self._git.fetch(source.path)
            except UnreachableError as error:
                warn(f'"{source.name}" may be out of date: {error}')
        if ref == "origin/HEAD":
            # Only a clone has that ref, and not a repository that was given its origin later.
            spellings += ["refs/remotes/origin/main", "refs/remotes/origin/master"]
        for spelling in spellings:
            if (commit := await self._git.commit_of(source.path, spelling)) is not None:
                return commit
        if ref == "HEAD":
            raise StepwellError(f"{source.path} has no commit to check out. Make one, or name a branch: repo@branch")
        raise StepwellError(f"{source.path} has no branch, tag or commit {describe(ref)}. Check the name, or fetch it.")


def _not_found(name: str, folder: Path, repos: list[Repo], fix: str) -> NotFoundError:
    if name == ".":
        return NotFoundError(f"there is no git repository at {folder}. {fix}")
    fix = suggestion(name, (repo.name for repo in repos), fix)
    return NotFoundError(f'there is no git repository "{shortened(name)}". {fix}')


def _registered(repo: Repo) -> Source:
    return Source(repo.name, repo.path, repo.full_name, repo.id, repo.is_clone)


def _is_full_name(name: str, full_name: str | None) -> bool:
    return full_name is not None and name.casefold() == full_name.casefold()
