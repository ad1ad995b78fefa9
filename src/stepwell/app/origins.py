"""Where a run has come from."""

from dataclasses import dataclass

from stepwell.app.runtime import Runtime
from stepwell.core.errors import NotFoundError
from stepwell.core.graph import Graph
from stepwell.core.records import RunRecord, step_path


@dataclass(frozen=True, slots=True)
class Origin:
    root_run_id: str
    step: str | None
    forked_from: str | None
    stored_version: int | None
    is_of_stored_template: bool


async def origin_of(runtime: Runtime, run: RunRecord) -> Origin:
    callers, inner = [], run
    while inner.parent_id is not None and inner.parent_key is not None:
        callers.append(step_path(inner.parent_key))
        inner, _ = await read_bare(runtime, inner.parent_id)
    source = await runtime.stores.forks.source_of(run.id)
    stored = await runtime.stores.standstills.stored_version(run)
    return Origin(run.root_id, "/".join(reversed(callers)) or None, source, *stored)


async def read_bare(runtime: Runtime, run_id: str) -> tuple[RunRecord, Graph]:
    found = await runtime.stores.standstills.bare_run(run_id)
    if found is None:
        raise NotFoundError(f"run {run_id} has been pruned.")
    return found
