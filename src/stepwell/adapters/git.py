"""The git port. Whatever changes a repository holds its lock, since git's worktree commands race with each other."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from stepwell.adapters.folder_lock import locked
from stepwell.adapters.git_commits import commit_all
from stepwell.adapters.git_program import GitProgram, Said, Settings
from stepwell.adapters.removal import remove_folder
from stepwell.core.errors import StepwellError, shortened
from stepwell.core.values import describe
from stepwell.domain.messaging import UnreachableError
from stepwell.domain.remotes import full_name_in, without_credentials
from stepwell.domain.spaces import Checkout

_FETCH = ("fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules")
_STATUS = ("--no-optional-locks", "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
_ACCESS = "Check the URL, and that git can reach it without asking: by GITHUB_TOKEN, a credential helper or an ssh key."


class Git:
    def __init__(self, environment: Mapping[str, str], access_to: Callable[[str], Awaitable[Settings]]) -> None:
        """`access_to` gives the settings with which git signs in at a URL."""
        self._git = GitProgram(environment)
        self._access_to = access_to

    async def root_of(self, folder: Path) -> Path | None:
        said = await self._git(folder, "rev-parse", "--is-bare-repository")
        if "not a git repository" in said.complaint:
            return None
        failure = f"{folder}: git cannot use this folder"
        question = "--absolute-git-dir" if said.checked(failure) == "true" else "--show-toplevel"
        return Path((await self._git(folder, "rev-parse", question)).checked(failure))

    async def origin_of(self, repo: Path) -> str | None:
        return without_credentials((await self._git(repo, "config", "--get", "remote.origin.url")).out) or None

    async def clone(self, url: str, into: Path) -> None:
        plain = without_credentials(url)
        # Git records the URL that it is given, and a credential helper would keep the password.
        own = [(f"url.{url}.insteadOf", plain), ("credential.helper", "")]
        private = await self._access_to(url) if plain == url else own
        said = await self._git(into.parent, "clone", "--quiet", "--origin=origin", "--", plain, into, private=private)
        said.checked(f"{plain} cannot be cloned", UnreachableError, _ACCESS)

    async def fetch(self, repo: Path) -> None:
        async with self._locked(repo):
            said = await self._at_origin(repo, *_FETCH, "--prune", "--tags", "--force", "origin")
        said.checked(f"the origin of {repo} cannot be fetched", UnreachableError, _ACCESS)

    async def fetch_pull_request(self, repo: Path, number: int) -> str:
        ref, failure = f"refs/pull/{number}/head", f"pull request {number} of {repo} cannot be fetched"
        if await self.origin_of(repo) is None:
            raise StepwellError(f"{failure}: it has no origin. Add one with: git remote add origin URL")
        head = await self._origins_commit(repo, ref, failure)
        if head is None:
            raise StepwellError(f"{failure}: its origin has no {ref}. Check the number.")
        async with self._locked(repo):
            said = await self._at_origin(repo, *_FETCH, "--no-tags", "origin", head)
        said.checked(failure, UnreachableError, _ACCESS)
        return head

    async def fetch_commit(self, repo: Path, commit: str) -> None:
        if await self.commit_of(repo, commit) is None:
            async with self._locked(repo):
                said = await self._at_origin(repo, *_FETCH, "--no-tags", "--end-of-options", "origin", commit)
            said.checked(f"commit {shortened(commit)} of {repo} cannot be fetched", UnreachableError, _ACCESS)

    async def commit_of(self, repo: Path, ref: str) -> str | None:
        if not ref.isprintable() or ref.startswith(("-", "^")):
            return None
        said = await self._git(repo, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return None if said.code else said.out

    async def add_worktree(self, checkout: Checkout, owner: str) -> None:
        repo, branch = checkout.repo_path, checkout.branch
        async with self._locked(repo) as lock:
            if branch is not None:
                await self._add_branch(repo, branch, checkout.start_commit, owner, lock)
            where = ("--", checkout.path, branch) if branch else ("--detach", checkout.path, checkout.start_commit)
            said = await self._git(repo, "worktree", "add", "--quiet", *where, lock=lock)
        said.checked(f"{repo} cannot be checked out")

    async def remove_worktree(self, checkout: Checkout, owner: str) -> None:
        repo, branch = checkout.repo_path, checkout.branch
        if not await self._is_there(repo):
            await remove_folder(checkout.path)
            return
        async with self._locked(repo) as lock:
            # Git refuses to remove a damaged worktree, but forgets one that has gone.
            await remove_folder(checkout.path)
            if await self._head_of(checkout) is not None:
                said = await self._git(repo, "worktree", "remove", "--force", "--force", checkout.path, lock=lock)
                said.checked(f"{repo} cannot forget its worktree {checkout.path}")
            if branch is not None:
                history = await self._git(repo, "reflog", "show", "--format=%H %gs", f"refs/heads/{branch}", "--")
                if history.out == f"{checkout.start_commit} {_mark(owner)}":
                    # This fails, and the branch stays, if it has been checked out elsewhere.
                    await self._git(repo, "branch", "--quiet", "-D", "--", branch, lock=lock)

    async def commit_all(self, checkout: Checkout, message: str) -> str | None:
        async with self._locked(checkout.repo_path) as lock:
            return await commit_all(self._git, checkout, message, lock)

    async def push(self, checkout: Checkout) -> None:
        repo, ref = checkout.repo_path, f"refs/heads/{checkout.branch}"
        failure = f'the branch "{checkout.branch}" cannot be pushed'
        taken = f"{failure}: the origin has one of that name, with other work. Use a name with {{{{$run.id}}}} in it."
        # An agent that works in the checkout can change the remotes, and must not choose where its work goes.
        for url in (await self._git(repo, "remote", "get-url", "--push", "--all", "origin")).out.splitlines():
            if (name := full_name_in(url)) and name.casefold() != (checkout.repo_full_name or "").casefold():
                fix = f"Check it with: git -C {repo} remote -v"
                raise StepwellError(f"{failure}: the origin leads to {name}, not {checkout.repo_full_name}. {fix}")
        theirs = await self._origins_commit(repo, ref, failure)
        if theirs and not (await self._git(repo, "merge-base", "--is-ancestor", theirs, checkout.start_commit)).code:
            raise StepwellError(taken)
        alone = ("--porcelain", "--no-follow-tags", "--recurse-submodules=no")
        async with self._locked(repo):
            said = await self._at_origin(repo, "push", *alone, "origin", f"{ref}:{ref}")
        if "[rejected]" in said.out:
            raise StepwellError(taken)
        if "[remote rejected]" in said.out:
            reason = said.out.partition("[remote rejected] ")[2].partition("\n")[0]
            raise StepwellError(f"{failure}: the origin refused it {reason}. {said.complaint}.")
        said.checked(failure, UnreachableError, "Check that the token or the ssh key may write to the repository.")

    async def work_in(self, checkout: Checkout) -> list[str]:
        repo, path = checkout.repo_path, checkout.path
        work = await self._changes_in(path) if await asyncio.to_thread(path.exists) else []
        if await self._is_there(repo):
            async with self._locked(repo):
                head = await self._head_of(checkout)
            if head is not None and head.strip("0"):
                kept = ("--branches", "--tags", "--remotes", checkout.start_commit)
                if await self._has_commits(repo, head, "--not", *kept):
                    work.append(f"{path} has commits that are on no branch, up to {head[:12]}")
        return work

    async def work_in_clone(self, repo: Path) -> list[str]:
        if not await asyncio.to_thread(repo.exists):
            return []
        work = await self._changes_in(repo)
        own = ("--single-worktree", "--exclude=refs/tags/*", "--all")
        if not work and await self._has_commits(repo, *own, "--not", "--remotes"):
            work.append(f"{repo} has commits that were never pushed")
        return work

    async def _at_origin(self, repo: Path, *arguments: str) -> Said:
        url = await self._git(repo, "remote", "get-url", *(["--push"] if arguments[0] == "push" else []), "origin")
        return await self._git(repo, *arguments, private=await self._access_to(url.out))

    async def _origins_commit(self, repo: Path, ref: str, failure: str) -> str | None:
        listed = (await self._at_origin(repo, "ls-remote", "origin", ref)).checked(failure, UnreachableError, _ACCESS)
        found = re.search(rf"^([0-9a-f]+)\t{re.escape(ref)}$", listed, re.MULTILINE)
        return found[1] if found else None

    async def _add_branch(self, repo: Path, branch: str, commit: str, owner: str, lock: int) -> None:
        ref = f"refs/heads/{branch}"
        is_plain = branch.isprintable() and not branch.startswith("-") and branch not in ("HEAD", "@")
        if not is_plain or (await self._git(repo, "check-ref-format", ref)).code:
            raise StepwellError(f"{describe(branch)} cannot name a branch. Use one such as fix/login-42.")
        if await self.commit_of(repo, ref):
            fix = "Name a new one, as with {{$run.id}} in it."
            raise StepwellError(f'{repo} already has a branch "{shortened(branch)}". {fix}')
        # The empty old value has git refuse a branch that exists.
        mark = ("--create-reflog", "-m", _mark(owner))
        said = await self._git(repo, "update-ref", *mark, ref, commit, "", lock=lock)
        said.checked(f'the branch "{shortened(branch)}" cannot be made in {repo}', fix="Choose another name.")

    async def _changes_in(self, path: Path) -> list[str]:
        # Without --git-dir, a folder that has lost its .git would be taken for part of the repository around it.
        said = await self._git(path, "--git-dir=.git", "--work-tree=.", *_STATUS)
        if said.code:
            return [f"git cannot tell what has changed in {path} ({said.complaint})"]
        first = said.out.partition("\n")[0][3:]
        return [f"{path} has uncommitted changes, such as {shortened(first)}"] if first else []

    async def _has_commits(self, repo: Path, *revisions: str) -> bool:
        said = await self._git(repo, "rev-list", "--max-count=1", "--ignore-missing", *revisions, "--")
        return bool(said.checked(f"the commits of {repo} cannot be listed"))

    async def _head_of(self, checkout: Checkout) -> str | None:
        """`None` if the repository knows no such worktree. Its folder need not exist."""
        said = await self._git(checkout.repo_path, "worktree", "list", "--porcelain")
        listed = said.checked(f"the worktrees of {checkout.repo_path} cannot be listed")
        path = await asyncio.to_thread(checkout.path.resolve)
        found = re.search(rf"^worktree {re.escape(str(path))}\n(?:HEAD (\w+))?", listed, re.MULTILINE)
        return None if found is None else found[1] or ""

    async def _is_there(self, repo: Path) -> bool:
        return await asyncio.to_thread(repo.is_dir) and await self.root_of(repo) is not None

    @asynccontextmanager
    async def _locked(self, repo: Path) -> AsyncIterator[int]:
        said = await self._git(repo, "rev-parse", "--git-common-dir")
        async with locked(repo / said.checked(f"{repo}: git cannot use this folder")) as lock:
            yield lock


def _mark(owner: str) -> str:
    return f"stepwell: made for space {owner}"
