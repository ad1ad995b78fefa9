"""Finds the run, and the step in it, that a person names."""

import re

from stepwell.app.runtime import Runtime
from stepwell.core.errors import NotFoundError, StepwellError, shortened, suggestion
from stepwell.core.graph import Graph
from stepwell.core.records import RunRecord, StepKey
from stepwell.core.statuses import Status
from stepwell.core.values import well_formed
from stepwell.domain.history import RunHistory

_SEGMENT = re.compile(r"([\w$-]+)(?:\[([0-9]{1,9})\])?")
_MOST_NAMED = 5


class NotStartedError(NotFoundError):
    """A step path names an item or a child run that may yet start."""


async def find_run(runtime: Runtime, name: str) -> RunRecord:
    """By id, by any unique start of one, or `last`."""
    if name == "last":
        newest = await runtime.stores.history.newest(limit=1) if runtime.has_database else []
        if not newest:
            raise NotFoundError(f"there is no run in {runtime.files.workspace} yet. Start one with: stepwell run FILE")
        return newest[0]
    prefix = well_formed(name).strip().lower()
    ids = await runtime.stores.history.ids_starting_with(prefix, _MOST_NAMED) if prefix and runtime.has_database else []
    if len(ids) > 1:
        raise StepwellError(f'"{name}" starts several run ids, such as {", ".join(ids)}. Give more of it.')
    run = await runtime.stores.runs.find(ids[0]) if ids else None
    if run is None:
        raise _no_such_run(runtime, name)
    return run


async def read_history(runtime: Runtime, run_id: str, *, with_attempts: bool = False) -> RunHistory:
    history = await runtime.stores.history.whole(run_id, with_attempts=with_attempts)
    if history is None:
        raise _no_such_run(runtime, run_id)
    return history


async def read_outline(runtime: Runtime, run_id: str) -> RunHistory:
    outline = await runtime.stores.history.outline(run_id)
    if outline is None:
        raise _no_such_run(runtime, run_id)
    return outline


async def find_step(runtime: Runtime, run_id: str, path: str) -> tuple[str, StepKey]:
    """Follows a step path such as `review[2]/gate` through child runs. Gives the run that holds it, and its key."""
    first, _, rest = path.partition("/")
    key = key_of_segment(first, path)
    history = await read_history(runtime, run_id)
    if key[0] not in history.graph.steps:
        raise no_such_step(run_id, key[0], history.graph)
    record = history.records.get(key)
    if key[1] is not None and record is None:
        raise NotStartedError(
            f'step "{key[0]}" has started no item {key[1]}. See its items with: stepwell show {run_id}'
        )
    if not rest:
        return run_id, key
    if record is None or record.child_run_id is None:
        raise NotStartedError(f'step "{first}" has no child run, so there is no "{rest}" in it. Leave that out.')
    return await find_step(runtime, record.child_run_id, rest)


def key_of_segment(segment: str, path: str) -> StepKey:
    match = _SEGMENT.fullmatch(segment)
    if match is None:
        raise StepwellError(f'"{shortened(path)}" is not a step path. Write step, step[2] or step[2]/inner.')
    return match[1], None if match[2] is None else int(match[2])


def no_such_step(run_id: str, step_id: str, graph: Graph) -> NotFoundError:
    fix = suggestion(step_id, graph.steps, f"See its steps with: stepwell show {run_id}")
    return NotFoundError(f'run {run_id} has no step "{step_id}". {fix}')


async def is_orphan(runtime: Runtime, run: RunRecord) -> bool:
    """Whether it is stored as running, and its process is gone."""
    if run.parent_id is not None or run.status is not Status.RUNNING or runtime.is_driven(run):
        return False
    # Its process may have finished it, and gone, since it was read.
    again = await runtime.stores.runs.find(run.id)
    return again is not None and again.status is Status.RUNNING and again.owner == run.owner


def _no_such_run(runtime: Runtime, name: str) -> NotFoundError:
    fix = "It never existed, or has been pruned. List them with: stepwell runs"
    return NotFoundError(f'there is no run "{shortened(name)}" in {runtime.files.workspace}. {fix}')
