"""Which differences between two templates can change a result that is stored."""

import json
from collections.abc import Collection

from stepwell.core.definition import StepDefinition
from stepwell.core.graph import DEFAULT_ROUTE, Graph
from stepwell.core.records import StepRecord
from stepwell.core.statuses import Status

_PATIENCE = {"retry_policy", "timeout_ms", "continue_on_fail"}
_WITHOUT_EFFECT = {"label", "concurrency", "queue"}
_COMPARED_APART = {"after", "steps", "output_key", "extras", "repeat"}
_ENGINE_ONLY = ("idempotent", "awaitApproval")


def sources_of(graph: Graph, step_id: str) -> Collection[str]:
    """With the starts, for a step that names none."""
    return graph.incoming[step_id] or ([] if step_id in graph.triggers else graph.triggers)


def difference(old: Graph, new: Graph, step_id: str, record: StepRecord | None) -> str | None:
    """In words. A group's own steps are compared when its child runs are looked at."""
    if old is new:
        return None
    if step_id not in old.steps:
        return "it is new"
    was, step = old.steps[step_id], new.steps[step_id]
    if old.incoming[step_id] != new.incoming[step_id] or {*sources_of(old, step_id)} != {*sources_of(new, step_id)}:
        return "its after has changed"
    if record is not None and record.status is Status.SKIPPED:
        is_same = (was.kind, was.even_if_skipped, was.when) == (step.kind, step.even_if_skipped, step.when)
        return None if is_same else "its definition has changed"
    if _essence(was) != _essence(step) or (_until(was) != _until(step) and not _failed_in_round_zero(record)):
        return "its definition has changed"
    if record is None:
        return None
    if was.repeat and step.repeat and was.repeat.max != step.repeat.max < (record.item_count or 0):
        return "it took more rounds than it may now"
    return "its routes have changed" if _would_route_otherwise(old, new, record) else None


def has_other_patience(was: StepDefinition, step: StepDefinition) -> bool:
    """How long and how often a step is tried matters only to one that failed."""
    return was.repeat != step.repeat or any(getattr(was, name) != getattr(step, name) for name in _PATIENCE)


def reordered_keys(old: Graph, new: Graph) -> dict[str, list[str]]:
    """Writes to one key are folded in run order, which moving a step in the file can change. Gives their writers."""
    if old is new:
        return {}
    before, after = _writers(old, new), _writers(new, old)
    return {key: writers for key, writers in after.items() if before[key] != writers}


def _writers(graph: Graph, other: Graph) -> dict[str, list[str]]:
    writers: dict[str, list[str]] = {}
    for step_id in graph.order:
        key = graph.steps[step_id].written_key
        if key is not None and step_id in other.steps and other.steps[step_id].written_key == key:
            writers.setdefault(key, []).append(step_id)
    return writers


def _essence(step: StepDefinition) -> str:
    """As JSON, in which 1 is not true."""
    keys = step.model_dump(mode="json", exclude=_PATIENCE | _WITHOUT_EFFECT | _COMPARED_APART)
    extras = {key: value for key, value in step.extras.items() if key not in _ENGINE_ONLY}
    repeat = step.repeat and step.repeat.model_dump(exclude={"max", "until"})
    return json.dumps([keys, extras, repeat, step.written_key], sort_keys=True)


def _until(step: StepDefinition) -> str | None:
    return None if step.repeat is None else step.repeat.until


def _failed_in_round_zero(record: StepRecord | None) -> bool:
    """That round runs whatever `until` says, so mending a mistake in it need not pay for the round again."""
    return record is not None and record.status is Status.FAILED and record.item_count == 1


def _would_route_otherwise(old: Graph, new: Graph, record: StepRecord) -> bool:
    """A route that no edge names becomes the default, if there is one."""
    before, named = (graph.named_routes.get(record.key[0], set()) for graph in (old, new))
    if record.route is None or before == named:
        return False
    if record.route == DEFAULT_ROUTE:
        return DEFAULT_ROUTE not in named or bool(named - before)
    return record.route not in named and DEFAULT_ROUTE in named
