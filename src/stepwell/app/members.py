"""How the steps within a run's groups stand."""

from collections import deque

from stepwell.app.feeds import StepProgress
from stepwell.app.runtime import Runtime
from stepwell.app.viewing import never_begun, step_of
from stepwell.core.records import StepRecord, step_path

MOST_GROUPS = 100
MOST_IN_A_GROUP = 24


async def members_of(runtime: Runtime, run_id: str) -> dict[str, StepProgress]:
    """By step path. Of a loop, its latest round. A forEach has no one child run to show, and is left out."""
    members: dict[str, StepProgress] = {}
    runs, groups_left = deque([("", run_id)]), MOST_GROUPS
    while runs:
        prefix, current = runs.popleft()
        tally = await runtime.stores.history.tally(current)
        if tally is None:
            continue
        history = tally.outline
        for step in (history.graph.steps[step_id] for step_id in history.graph.order):
            record = history.records.get((step.id, None)) or never_begun(step.id, history.run.status)
            if prefix:
                counts = None if record.item_count is None else (tally.ended_items.get(step.id, 0), record.item_count)
                members[prefix + step.id] = StepProgress(step_of(record), counts)
            if groups_left and step.steps and len(step.steps) <= MOST_IN_A_GROUP and step.for_each is None:
                groups_left -= 1
                caller = await _latest_round(runtime, current, record) if step.repeat else record
                if caller is not None and caller.child_run_id is not None:
                    runs.append((f"{prefix}{step_path(caller.key)}/", caller.child_run_id))
    return members


async def _latest_round(runtime: Runtime, run_id: str, loop: StepRecord) -> StepRecord | None:
    if not loop.item_count:
        return None
    rounds = await runtime.stores.history.items(run_id, loop.key[0], first=loop.item_count - 1, most=1)
    return rounds[0] if rounds else None
