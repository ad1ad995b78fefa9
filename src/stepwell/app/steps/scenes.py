"""What a step saw, rebuilt by the engine's own rules from only the records that are asked for."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from stepwell.app.groups import NamedFiles
from stepwell.app.runtime import Runtime
from stepwell.core.graph import Graph
from stepwell.core.records import StepKey, StepRecord
from stepwell.core.reducers import StateReducer
from stepwell.core.state import ITEM_ERRORS, STEP_ERRORS, StateLog, StateView
from stepwell.core.statuses import Status
from stepwell.core.values import NOTHING, Json
from stepwell.engine.surroundings import RunScene
from stepwell.store.step_reading import Snapshot


class StoredScene:
    scene: RunScene

    def __init__(self, runtime: Runtime, snapshot: Snapshot, run_id: str) -> None:
        run = snapshot.run(run_id, with_payload=True)
        assert run is not None
        graph = snapshot.graph(run)
        self.state = _StoredState(graph, _Records(snapshot, run_id))
        self._outer: tuple[StoredScene, str] | None = None
        group = None
        if run.parent_id is not None and run.parent_key is not None:
            above = StoredScene(runtime, snapshot, run.parent_id)
            if group := above.scene.group_at(run.parent_key, {}):
                self._outer = above, run.parent_key[0]
        self.scene = RunScene(graph, run, self.state.records, self.state, NamedFiles(runtime.files), group=group)

    def keys_seen_by(self, step_id: str) -> dict[str, list[str]]:
        """Each key of the state with the steps that wrote it. The values are not read."""
        if self._outer is None or self.scene.group is None:
            return self.state.writers_seen_by(step_id)
        variables: dict[str, list[str]] = {name: [] for name in self.scene.group.surroundings.renderer.variables}
        return self._outer[0].keys_seen_by(self._outer[1]) | variables | self.state.writers_seen_by(step_id)


class _Records(Mapping[StepKey, StepRecord]):
    """Fetches each when it is asked for. It lists only the whole steps."""

    def __init__(self, snapshot: Snapshot, run_id: str) -> None:
        self._snapshot = snapshot
        self._run_id = run_id
        self._known: dict[StepKey, StepRecord] = {}

    @cached_property
    def whole_steps(self) -> dict[str, tuple[StepRecord, bool]]:
        return self._snapshot.whole_steps(self._run_id)

    def has_failed_items(self, step_id: str) -> bool:
        return Status.FAILED in self._snapshot.item_counts(self._run_id, step_id)

    def fetch_items(self, step_id: str) -> None:
        self._known.update((item.key, item) for item in self._snapshot.items(self._run_id, step_id))

    def __getitem__(self, key: StepKey) -> StepRecord:
        if key not in self._known and (record := self._snapshot.record(self._run_id, key, with_output=True)):
            self._known[key] = record
        return self._known[key]

    def __iter__(self) -> Iterator[StepKey]:
        return ((step_id, None) for step_id in self.whole_steps)

    def __len__(self) -> int:
        return len(self.whole_steps)


class _StoredState(StateLog):
    """Logs a step's writes only once somebody asks for a key that it wrote."""

    def __init__(self, graph: Graph, records: _Records) -> None:
        super().__init__(graph, {})
        self._records = self.records = records
        self._logged: set[str] = set()

    def seen_by(self, step_id: str | None) -> StateView:
        return _StoredView(self, step_id)

    def items_of(self, record: StepRecord) -> list[StepRecord]:
        self.records.fetch_items(record.key[0])
        return super().items_of(record)

    def writers_seen_by(self, step_id: str | None) -> dict[str, list[str]]:
        """In run order. A write that a later one overrides is left out."""
        writers: dict[str, list[str]] = {}
        for writer in self._graph.order:
            record, has_output = self.records.whole_steps.get(writer, (None, False))
            if record is None or not record.stands or not (step_id is None or self._graph.is_ancestor(writer, step_id)):
                continue
            step = self._graph.steps[writer]
            if record.item_count is not None:
                has_output = step.repeat is None or self.output_of(record) is not NOTHING
            if has_output and step.written_key is not None:
                if step.reducer is StateReducer.OVERRIDE:
                    writers.pop(step.written_key, None)
                writers.setdefault(step.written_key, []).append(writer)
            if record.status is Status.FAILED:
                writers.setdefault(STEP_ERRORS, []).append(writer)
                if record.item_count and step.repeat is None and self.records.has_failed_items(writer):
                    writers.setdefault(ITEM_ERRORS, []).append(writer)
        return writers

    def log_writes_of(self, step_ids: list[str]) -> None:
        for step_id in step_ids:
            if step_id not in self._logged:
                self._logged.add(step_id)
                self.add(self._graph.steps[step_id], self.records[step_id, None])


class _StoredView(StateView):
    def __init__(self, log: _StoredState, step_id: str | None) -> None:
        super().__init__(log, step_id)
        self._stored = log

    @cached_property
    def _writers(self) -> dict[str, list[str]]:
        return self._stored.writers_seen_by(self._step_id)

    def __getitem__(self, key: str) -> Json:
        self._stored.log_writes_of(self._writers[key])
        return super().__getitem__(key)

    def __contains__(self, key: object) -> bool:
        return key in self._writers

    def __iter__(self) -> Iterator[str]:
        return iter(self._writers)

    def __len__(self) -> int:
        return len(self._writers)
