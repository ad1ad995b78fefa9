"""One step in brief, and any range of its items or of the steps inside it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from pydantic_core import from_json

from stepwell.app.runtime import Runtime
from stepwell.app.steps.places import Place, stand_in
from stepwell.app.steps.scenes import StoredScene
from stepwell.app.viewing import attempt_of, step_of
from stepwell.app.views import Attempt, StepRun
from stepwell.core.errors import shortened
from stepwell.core.statuses import Status
from stepwell.core.values import NOTHING, Json, as_text
from stepwell.store.step_reading import GLIMPSED_CHARACTERS, Glimpse


@dataclass(frozen=True, slots=True)
class Row:
    step: StepRun
    """Its error and reason are cut short."""
    item_preview: str | None
    output_preview: str | None

    def to_json(self) -> dict[str, Json]:
        return self.step.to_json() | {"itemPreview": self.item_preview, "outputPreview": self.output_preview}


@dataclass(frozen=True, slots=True)
class Rows:
    counts: dict[Status, int]
    """Of all, whatever was asked for."""
    rows: list[Row]


def brief_of(place: Place) -> StepRun:
    """A forEach or a loop counts its items' attempts and usage."""
    run_id, (step_id, index), snapshot = place.level.run_id, place.key, place.snapshot
    if run_id is None or not place.is_stored:
        return step_of(place.record)
    if index is None:
        return step_of(snapshot.glimpses_of_steps(run_id, [step_id])[place.key].record)
    return step_of(snapshot.glimpses_of_items(run_id, step_id, [index])[place.key].record)


def attempts_of(place: Place, after: int, most: int) -> list[Attempt]:
    run_id = place.level.run_id
    found = place.snapshot.attempts(run_id, place.key, after=after, most=most) if run_id else []
    return [attempt_of(each) for each in found]


def items_of(runtime: Runtime, place: Place, statuses: Collection[Status], span: slice) -> Rows:
    """`span` counts among the items with one of those statuses. With none, all are wanted."""
    run_id, step, counts = place.level.run_id, place.step, place.item_counts()
    if run_id is None or step is None or not counts:
        return Rows({}, [])
    indexes = _indexes(place, run_id, sum(counts.values()), statuses)[span]
    glimpses = place.snapshot.glimpses_of_items(run_id, step.id, indexes)
    given = StoredScene(runtime, place.snapshot, run_id).scene.items(step) if indexes and not step.repeat else None
    rows = []
    for index in indexes:
        glimpse = glimpses.get((step.id, index)) or Glimpse(stand_in((step.id, index), place.record.status), None)
        rows.append(_row(glimpse, NOTHING if given is None else given[index]))
    return Rows(counts, rows)


def steps_in(place: Place, statuses: Collection[Status], span: slice) -> Rows:
    """Those of a group or of a called pipeline, in run order."""
    level, snapshot = place.inside(), place.snapshot
    stored = snapshot.whole_steps(level.run_id) if level.run_id else {}
    order = level.graph.order if level.graph else []
    records = [stored[each][0] if each in stored else stand_in((each, None), level.status) for each in order]
    wanted = [record for record in records if not statuses or record.status in statuses][span]
    glimpses = snapshot.glimpses_of_steps(level.run_id, [each.key[0] for each in wanted]) if level.run_id else {}
    rows = [_row(glimpses.get(record.key) or Glimpse(record, None)) for record in wanted]
    return Rows(Counter(record.status for record in records), rows)


def _indexes(place: Place, run_id: str, total: int, statuses: Collection[Status]) -> Sequence[int]:
    if not statuses:
        return range(total)
    if stand_in(place.key, place.record.status).status not in statuses:
        return place.snapshot.indexes(run_id, place.key[0], statuses)
    # Items that have not begun are wanted too, and have no row.
    others = set(place.snapshot.indexes(run_id, place.key[0], set(Status) - set(statuses)))
    return [index for index in range(total) if index not in others]


def _row(glimpse: Glimpse, item: Json = NOTHING) -> Row:
    record, output = glimpse
    step = replace(step_of(record), error=_preview(record.error), reason=_preview(record.reason))
    if output is not None and output.startswith('"'):
        is_cut = len(output) == GLIMPSED_CHARACTERS
        output = from_json(output, allow_partial="trailing-strings") + ("…" if is_cut else "")
    return Row(step, None if item is NOTHING else _preview(as_text(item)), _preview(output))


def _preview(text: str | None) -> str | None:
    return text and shortened(text, GLIMPSED_CHARACTERS - 1)
