"""Finds the spaces and folders that the steps which a fork takes over have made."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stepwell.app.hosts import is_another, require_here, where_it_is
from stepwell.app.runtime import Runtime
from stepwell.core.declaration import Catalog
from stepwell.core.definition import StepDefinition
from stepwell.core.errors import ConflictError
from stepwell.core.forks.choosing import Choice
from stepwell.core.forks.past import Past
from stepwell.core.records import StepRecord
from stepwell.core.statuses import Status
from stepwell.core.validation.reads import reads_of
from stepwell.domain.spaces import Space

CREATE_SPACE = "messaging.createSpace"


@dataclass(frozen=True)
class Belongings:
    spaces: list[Space]
    run_folders: list[Path]
    """Those that must be there. Others are copied too."""
    warnings: list[str]
    host: str | None = None
    """Set if they are on another host, whose workers can make the fork."""

    def require_on_disk(self, run_id: str) -> None:
        paths = [space.folder for space in self.spaces]
        paths += [checkout.path / ".git" for space in self.spaces for checkout in space.checkouts]
        for path in (*self.run_folders, *paths):
            if not path.exists():
                raise _gone(run_id, f"{path} has gone", "the first step that used it")


async def belongings_of(runtime: Runtime, choice: Choice) -> Belongings:
    """Raises `ConflictError` if one of them is gone, or on another host that no worker can be asked on."""
    run_id, files = choice.past.run.id, runtime.files
    openings, folder_owners = await asyncio.to_thread(_survey, choice, runtime.built_in_catalog)
    spaces = []
    for space_id, step_id in openings.items():
        space = await runtime.stores.spaces.find(space_id, files.workspace)
        if space is None or space.status != "open":
            fate = "was freed by a cleanup" if space and space.status == "freed" else "was deleted"
            raise _gone(run_id, f"its space {space_id} {fate}", f'"{step_id}"')
        spaces.append(space)
    home = await runtime.stores.homes.host_of_run(choice.past.run.root_id) if runtime.is_shared else None
    hosts = {home if folder_owners else None, *(space.host for space in spaces)} - {None}
    if runtime.link is not None and len(hosts) == 1 and is_another(runtime, host := hosts.pop()):
        return Belongings(spaces, [], [], host)
    for space in spaces:
        require_here(runtime, space, f'Fork the run there, or from "{openings[space.id]}".')
    warnings = []
    if is_another(runtime, home):
        elsewhere = where_it_is(runtime, f"the files of run {run_id} are", home)
        if folder_owners:
            raise ConflictError(f"{elsewhere}. Fork it there, or from the first step that used its folder.")
        warnings.append(f"{elsewhere}, so the fork has no copy of them.")
    belongings = Belongings(spaces, [files.run_dirs / each for each in folder_owners], warnings)
    await asyncio.to_thread(belongings.require_on_disk, run_id)
    return belongings


def _survey(choice: Choice, catalog: Catalog) -> tuple[dict[str, str], set[str]]:
    """The spaces, each with the step that opened it, and the runs whose folder a step has asked for."""
    openings, folder_owners = {}, set[str]()
    for step, record, owner_id in _completed(choice.past, choice, choice.past.run.id):
        # One whose output was set has had no attempt, and names a space that is not the run's own.
        if step.body_key == CREATE_SPACE and isinstance(record.output, str):
            openings[record.output] = step.id
        if owner_id not in folder_owners and step.steps is None and reads_run_folder(step, catalog):
            folder_owners.add(owner_id)
    return openings, folder_owners


def reads_run_folder(step: StepDefinition, catalog: Catalog) -> bool:
    paths = (read.placeholder.path for read in reads_of(step, catalog.get(step.body_key or "")))
    return any(path in (("$run",), ("$run", "dir")) for path in paths)


def _completed(past: Past, choice: Choice | None, owner_id: str) -> Iterator[tuple[StepDefinition, StepRecord, str]]:
    """Among the steps that are taken over. Without a choice, all are. A group uses the folder of the run around it."""
    for key, record in past.records.items():
        step, is_kept = past.graph.steps[key[0]], choice is None or key in choice.kept
        if is_kept and record.attempts and record.status is Status.COMPLETED:
            yield step, record, owner_id
        inner = choice.reopened.get(key) if choice else None
        if (child := past.children.get(key)) and (is_kept or inner):
            yield from _completed(child, inner, child.run.id if step.steps is None else owner_id)


def _gone(run_id: str, what: str, step: str) -> ConflictError:
    return ConflictError(f"run {run_id} cannot be forked there: {what}. Fork from {step}, or start a new run.")
