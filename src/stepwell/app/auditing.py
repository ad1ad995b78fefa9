"""Gives the audit bodies their port."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from stepwell.adapters.audit.files import RepoFiles
from stepwell.adapters.bash import Bash
from stepwell.app.git_access import git_of
from stepwell.app.repo_lookup import RepoLookup
from stepwell.app.runtime import Runtime
from stepwell.bodies.audit import audit_bodies
from stepwell.core.values import well_formed
from stepwell.domain.audits import Audit, Ecosystem, Manifests, ecosystem_of
from stepwell.domain.forge import unheard
from stepwell.domain.messaging import Warn
from stepwell.engine.registry import Body


def wired_audit_bodies(runtime: Runtime) -> list[Body]:
    return audit_bodies(Auditing(runtime))


class Auditing:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def manifests(self, repo: str, folder: Path, warn: Warn) -> Manifests:
        start = await RepoLookup(self._runtime, git_of(self._runtime)).start_of(repo, folder, warn)
        source = start.source
        # Nobody updates the files in a clone of Stepwell's.
        commit = start.commit if source.is_clone or re.search("[@#]", repo) else None
        paths = await RepoFiles(self._runtime.environment, source.path, commit).paths()
        found = await asyncio.to_thread(_by_ecosystem, paths)
        return Manifests(name=source.name, path=str(source.path), commit=commit, **found)

    async def audit(self, manifests: Manifests, ecosystem: Ecosystem, variables: Mapping[str, str]) -> list[Audit]:
        from stepwell.adapters.audit.auditor import Auditor
        from stepwell.adapters.audit.scanners import Scanners

        environment = self._runtime.environment
        scanners = Scanners(Bash(environment, self._runtime.presence), environment, variables)
        files = RepoFiles(environment, await self._repository_of(manifests), manifests.commit)
        return await Auditor(files, scanners).audit(getattr(manifests, ecosystem))

    async def _repository_of(self, manifests: Manifests) -> Path:
        """The step that listed them may have run on another host."""
        runtime, path = self._runtime, Path(manifests.path)
        if runtime.is_shared:
            git = git_of(runtime)
            if not await asyncio.to_thread(path.exists):
                path = (
                    await RepoLookup(runtime, git).start_of(manifests.name, runtime.files.workspace, unheard)
                ).source.path
            if manifests.commit is not None:
                await git.fetch_commit(path, manifests.commit)
        return path


def _by_ecosystem(paths: list[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path in paths:
        if ecosystem := ecosystem_of(path):
            found[ecosystem].append(well_formed(path))
    return found
