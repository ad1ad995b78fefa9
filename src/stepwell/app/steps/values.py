"""What a step read, saw and gave."""

from stepwell.app.runtime import Runtime
from stepwell.app.steps.places import Place
from stepwell.app.steps.scenes import StoredScene
from stepwell.core.errors import NotFoundError, shortened, suggestion
from stepwell.core.statuses import Status
from stepwell.core.validation.reads import reads_of
from stepwell.core.values import NOTHING, Json


def input_of(runtime: Runtime, place: Place) -> dict[str, Json]:
    """The value of each placeholder and name that it reads. An item or a round also has its own variables."""
    stored, step, index = _scene_of(runtime, place), place.step, place.key[1]
    if stored is None or step is None:
        return {}
    renderer = stored.scene.around(step, index).renderer
    reads = reads_of(step, runtime.built_in_catalog.get(step.body_key or ""))
    # The list and `when` are read once for the whole step, and the list can be long.
    placeholders = (read.placeholder for read in reads if index is None or read.location[0] not in ("forEach", "when"))
    found = {each.name: value for each in placeholders if (value := renderer.find(each.path)) is not NOTHING}
    return {**renderer.variables, **found}


def output_of(runtime: Runtime, place: Place) -> Json:
    """`NOTHING` if it has none."""
    if place.level.run_id is None or not place.is_stored:
        return NOTHING
    state = StoredScene(runtime, place.snapshot, place.level.run_id).state
    return state.output_of(state.records[place.key])


def state_keys(runtime: Runtime, place: Place) -> dict[str, list[str]]:
    """Each with the steps that wrote it."""
    stored = _scene_of(runtime, place)
    return {} if stored is None else stored.keys_seen_by(place.key[0])


def state_value(runtime: Runtime, place: Place, key: str) -> Json:
    stored, step = _scene_of(runtime, place), place.step
    state = {} if stored is None or step is None else stored.scene.around(step).renderer.state
    if key not in state:
        fix = suggestion(key, state, "Only the steps before it write to what it sees.")
        raise NotFoundError(f'step "{place.key[0]}" saw no key "{shortened(key)}". {fix}')
    return state[key]


def _scene_of(runtime: Runtime, place: Place) -> StoredScene | None:
    """Only once what the step sees is settled."""
    run_id, step, (step_id, index) = place.level.run_id, place.step, place.key
    if run_id is None or step is None:
        return None
    if index is None:
        was_judged = place.is_stored and place.record.status in (Status.SKIPPED, Status.FAILED)
        is_settled = was_judged or place.record.started_at is not None
    else:
        whole = place.snapshot.record(run_id, (step_id, None))
        is_settled = place.is_stored or (whole is not None and index < (whole.item_count or 0))
    return StoredScene(runtime, place.snapshot, run_id) if is_settled else None
