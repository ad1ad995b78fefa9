"""Turns a run that has ended into a test that takes the same course."""

import re
from collections.abc import Iterator

from stepwell.app.lookup import read_history
from stepwell.app.runtime import Runtime
from stepwell.app.testbed.matching import ABSENT, CONTAINS, EXACTLY, is_operation
from stepwell.app.testbed.places import CALL_BODY, StepPlace, in_order, spelled
from stepwell.app.testbed.stubs import awaits_event, is_pure
from stepwell.core.definition import StepDefinition
from stepwell.core.durations import parse_duration
from stepwell.core.errors import ConflictError
from stepwell.core.explanations import suspended_too_long
from stepwell.core.graph import Graph
from stepwell.core.records import StepRecord
from stepwell.core.state import StateLog
from stepwell.core.statuses import AttemptStatus, Status
from stepwell.core.values import NOTHING, Json, as_text, encode
from stepwell.domain.gates import GATE_BODY
from stepwell.domain.history import RunHistory
from stepwell.domain.shell import SCRIPT_BODY
from stepwell.domain.waits import WAIT_BODY
from stepwell.formats.pipeline_tests import FOREVER

_READS_FILES = re.compile(r"\bexists\s*\(|\"fileExists\"")
_RUN_ID = re.compile(r"(?<![0-9a-z])[0-9a-z]{12}(?![0-9a-z])")
_ENGINE_DETAILS = ("item", "prompt")


class Recorder:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._runs: dict[StepPlace, RunHistory] = {}
        self._ids: set[str] = set()
        self._has_branches = self._reads_details = False
        self.called: dict[str, Graph] = {}
        """The templates of its child runs, as they were."""
        self.reads_files = False
        """Some `when` or `until` looks at the working folder, and no stub can answer for those."""

    @property
    def graph(self) -> Graph:
        return self._runs[()].graph

    async def read(self, run_id: str) -> None:
        await self._visit(run_id, ())
        run = self._runs[()].run
        if not run.status.has_ended:
            raise ConflictError(f"run {run.id} is {run.status}. Record it once it has ended, or cancel it first.")

    def case(self) -> dict[str, Json]:
        root = self._runs[()]
        run = root.run
        case: dict[str, Json] = {"eventType": run.event_type} if run.event_type != "manual" else {}
        if run.payload:
            case["inputs"] = run.payload
        if run.status is Status.CANCELLED:
            case["cancelAfter"] = _span((run.finished_at or 0) - run.created_at)
        expect: dict[str, Json] = {"status": run.status.value}
        if run.error:
            expect["error"] = max(self._pieces(run.error), key=len, default="")
        ended = (root.records.get((step_id, None)) for step_id in root.graph.order)
        expect["steps"] = {each.key[0]: each.status.value for each in ended if each and each.status.has_ended}
        expect["state"] = self._expected(dict(StateLog(root.graph, root.records).seen_by(None)))
        masked: dict[str, Json] = self._runtime.mask.value(case | {"stubs": dict(self._stubs()), "expect": expect})[0]
        return masked

    async def _visit(self, run_id: str, place: StepPlace) -> None:
        history = self._runs[place] = await read_history(self._runtime, run_id, with_attempts=True)
        graph = history.graph
        self._ids.add(run_id)
        self._reads_details |= "$steps" in graph.document or "_steps" in graph.document
        self._has_branches |= len(graph.first_steps) > 1 or any(len(each) > 1 for each in graph.outgoing.values())
        for record in history.records.values():
            step = graph.steps[record.key[0]]
            self._has_branches |= step.for_each is not None
            self.reads_files |= bool(_READS_FILES.search(f"{step.when} {step.repeat and step.repeat.until}"))
            if record.child_run_id is not None:
                await self._visit(record.child_run_id, inner := (*place, record.key))
                if step.steps is None:
                    self.called[self._runs[inner].run.template_id] = self._runs[inner].graph

    def _stubs(self) -> Iterator[tuple[str, Json]]:
        """A step's items or rounds make one list, if none is missing."""
        for place in sorted(self._runs, key=in_order):
            history = self._runs[place]
            by_step: dict[str, dict[int | None, Json]] = {step_id: {} for step_id in history.graph.order}
            for record in history.records.values():
                step = history.graph.steps[record.key[0]]
                if (stub := self._stub(history, step, record)) is not None:
                    by_step[step.id][record.key[1]] = stub
            for step_id, stubs in by_step.items():
                if stubs and stubs.keys() == set(range(len(stubs))):
                    yield spelled((*place, (step_id, None))), [stubs[index] for index in range(len(stubs))]
                else:
                    yield from ((spelled((*place, (step_id, index))), stub) for index, stub in stubs.items())

    def _stub(self, history: RunHistory, step: StepDefinition, record: StepRecord) -> Json:
        is_whole = record.key[1] is None and (step.for_each is not None or step.repeat is not None)
        if step.body_key is None or is_whole or record.child_run_id is not None or record.status is Status.SKIPPED:
            return None
        if not record.attempts and record.status is not Status.COMPLETED:
            # It was waiting for its turn, which comes sooner among stubs.
            return {"takes": FOREVER} if record.status is Status.CANCELLED else None
        if _replays_itself(step) and record.status is not Status.CANCELLED:
            return None
        # After a `retry` of the run, only the failures since then count.
        failed = [each for each in (history.attempts or {}).get(record.key, ()) if each.status is AttemptStatus.FAILED]
        errors = [each.error for each in failed[max(len(failed) - record.failures, 0) :]]
        outcomes: list[dict[str, Json]] = [{"fail": error} for error in errors]
        if record.status is Status.FAILED:
            outcomes[-1:] = [self._last_failure(step, record)]
        else:
            outcomes.append(_success(step, record) if record.status is Status.COMPLETED else {"takes": FOREVER})
        if self._reads_details and record.status is not Status.CANCELLED:
            outcomes[-1] |= _details(step, record)
        return outcomes[0] if len(outcomes) == 1 else {"attempts": outcomes}

    def _last_failure(self, step: StepDefinition, record: StepRecord) -> dict[str, Json]:
        if record.error == suspended_too_long(parse_duration(self._runtime.config.suspended_step_timeout)):
            return {"takes": FOREVER}
        stub: dict[str, Json] = {"fail": record.error}
        if step.retry_policy is not None and record.failures < step.retry_policy.max_attempts:
            stub["retry"] = False
        if self._has_branches and not step.continue_on_fail:
            # It stops the other branches, so they must get as far as they did.
            span = (record.finished_at or 0) - self._runs[()].run.created_at
            stub["takes"] = _span(span if step.timeout_ms is None else min(span, step.timeout_ms - 1))
        return stub

    def _expected(self, value: Json) -> Json:
        """A test's runs have other ids, and other folders."""
        if isinstance(value, str) and (pieces := self._pieces(value)) != [value] and value:
            return {CONTAINS: pieces} if pieces else {ABSENT: False}
        if is_operation(value):
            return {EXACTLY: value}
        if isinstance(value, dict):
            return {key: self._expected(member) for key, member in value.items()}
        return [self._expected(member) for member in value] if isinstance(value, list) else value

    def _pieces(self, text: str) -> list[str]:
        """What stands between the ids and folders of its runs."""
        if self._ids.isdisjoint(_RUN_ID.findall(text)):
            return [text]
        marked = _RUN_ID.sub(lambda found: "\0" if found[0] in self._ids else found[0], text)
        return [piece for piece in marked.replace(f"{self._runtime.files.run_dirs}/\0", "\0").split("\0") if piece]


def _replays_itself(step: StepDefinition) -> bool:
    """Whether it comes to the same at another time and in another folder. A call gets here if it has no child run."""
    if step.body_key == "pipeline.condition":
        return not _READS_FILES.search(encode([step.body_keys, step.extras]))
    return is_pure(step) and step.body_key not in (WAIT_BODY, CALL_BODY, "flow.group", "digest.pulls")


def _success(step: StepDefinition, record: StepRecord) -> dict[str, Json]:
    output = record.output
    if step.body_key == GATE_BODY:
        said = {key: output[key] for key in ("reason", "by") if output is not NOTHING and output[key]}
        return {"answer": record.route, **said}
    stub: dict[str, Json] = {}
    if output is not NOTHING and (record.route is None or output != record.route):
        stub["event" if awaits_event(step) and isinstance(output, dict) else "output"] = output
    if record.route is not None:
        stub["route"] = record.route
    if not record.live:
        stub["terminal"] = True
    return stub


def _details(step: StepDefinition, record: StepRecord) -> dict[str, Json]:
    """Those that a stub does not give by itself."""
    stdout = "" if record.output is NOTHING else as_text(record.output)
    implied = (
        {"exitCode": int(record.status is Status.FAILED), "stdout": stdout} if step.body_key == SCRIPT_BODY else {}
    )
    kept = ((key, value) for key, value in (record.details or {}).items() if key not in _ENGINE_DETAILS)
    details = {key: value for key, value in kept if implied.get(key, NOTHING) != value}
    return {"details": details} if details else {}


def _span(milliseconds: int) -> str:
    return f"{max(milliseconds, 1)}ms"
