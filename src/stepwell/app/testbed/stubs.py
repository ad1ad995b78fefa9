"""Stands between the engine and every body: gives a stub's outcome, or lets the body run."""

import asyncio
import inspect
from collections.abc import Mapping
from dataclasses import dataclass

from stepwell.app.testbed.clock import VirtualClock
from stepwell.app.testbed.places import CALL_BODY, StepPlace, Target
from stepwell.app.testbed.trace import Call, Trace
from stepwell.core.declaration import TRIGGER_BODY
from stepwell.core.definition import StepDefinition
from stepwell.core.durations import parse_duration
from stepwell.core.records import OWN_EVENTS
from stepwell.core.results import ResultKind, StepResult
from stepwell.core.values import NOTHING, Json, as_text
from stepwell.domain.gates import GATE_BODY
from stepwell.domain.shell import SCRIPT_BODY
from stepwell.domain.waits import WAIT_BODY
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body
from stepwell.formats.pipeline_tests import FOREVER, Entry, Stub

MOST_CALLS = 200_000

_TEXT_BODIES = (SCRIPT_BODY, "conversation.promptAgent")
_PURE_BODIES = {
    *(TRIGGER_BODY, "pipeline.set", "pipeline.condition", "flow.group", CALL_BODY),
    *("prReview.consolidate", "audit.report", "release.notes", "digest.pulls"),
}


def is_pure(step: StepDefinition) -> bool:
    """Whether it needs no stub: it changes nothing outside its run, and asks nobody."""
    return step.body_key in _PURE_BODIES or (step.body_key == WAIT_BODY and not awaits_event(step))


def awaits_event(step: StepDefinition) -> bool:
    wait = step.body_keys.get("wait")
    return step.body_key == WAIT_BODY and isinstance(wait, dict) and "event" in wait


def waits_suspended(step: StepDefinition) -> bool:
    return step.body_key == WAIT_BODY or (step.body_key == GATE_BODY and step.body_keys.get("agentId") is None)


@dataclass(frozen=True)
class _Choice:
    target: Target
    entry: Entry


class Stubs:
    def __init__(self, entries: Mapping[Target, Entry], clock: VirtualClock, trace: Trace) -> None:
        self._clock = clock
        self._trace = trace
        self._count = 0
        self._shapes: dict[str, set[tuple[bool, ...]]] = {}
        for target in entries:
            self._shapes.setdefault(target.keys[-1][0], set()).add(tuple(key[1] is None for key in target.keys))
        self._choices = {(target.is_anywhere, target.keys): _Choice(target, entry) for target, entry in entries.items()}

    def around(self, body: Body) -> Body:
        """It has no preflight, so a stubbed step needs no key or agent."""

        async def call(ctx: StepContext) -> Json:
            return await self._call(body, ctx)

        return Body(body.declaration, call)

    async def _call(self, body: Body, ctx: StepContext) -> Json:
        place = self._trace.place_of(ctx.run_id, (ctx.step.id, ctx.index))
        self._count += 1
        if self._count > MOST_CALLS:
            self._trace.is_endless = True
            await self._clock.spend(None)
        entry = self._entry_at(place, ctx.attempt)
        stub = entry.stub if entry else None
        with self._clock.working():
            if ctx.wakeups is None:
                self._trace.calls.append(Call(place, ctx.attempt, _rendered_keys(ctx)))
        if stub is None and not is_pure(ctx.step):
            self._trace.unstubbed.setdefault(tuple((step_id, None) for step_id, _ in place), (place, ctx.step))
            return StepResult.failed("it has no stub.", retry=False)
        if entry is None or stub is None or stub.real:
            with self._clock.working(is_real=not is_pure(ctx.step)):
                return await _for_real(body.function, ctx)
        if stub.takes is not None and ctx.wakeups is None:
            span = None if stub.takes == FOREVER else parse_duration(stub.takes)
            if waits_suspended(ctx.step):
                until = None if span is None else self._clock.now() + span
                events = (f"{OWN_EVENTS}never",)
                return StepResult(ResultKind.SUSPEND, message="for its stub", events=events, until_ms=until)
            await self._clock.spend(span)
        return _outcome(stub, entry.typed_output, ctx)

    def _entry_at(self, place: StepPlace, attempt: int) -> Entry | None:
        """Follows from the place and the attempt alone, so the order in which items start changes nothing."""
        choice = max(self._covering(place), key=lambda each: each.target.precision, default=None)
        if choice is None:
            return None
        entry, index = choice.entry, choice.target.free_index(place)
        self._trace.used.add(entry.location)
        while entry.members:
            position = attempt - 1 if entry.is_by_attempt or index is None else index
            entry = entry.members[min(position, len(entry.members) - 1)]
            self._trace.used.add(entry.location)
        return entry

    def _covering(self, place: StepPlace) -> list[_Choice]:
        """Looks up each way in which the file spells this step, since a recording may have a stub for each item."""
        found = []
        for shape in sorted(self._shapes.get(place[-1][0], ())):
            named = place[-len(shape) :]
            keys = tuple((key[0], None if is_open else key[1]) for key, is_open in zip(named, shape, strict=False))
            if choice := self._choices.get((len(named) < len(place), keys)):
                found.append(choice)
        return found


async def _for_real(function: Json, ctx: StepContext) -> Json:
    returned = function(ctx) if inspect.iscoroutinefunction(function) else await asyncio.to_thread(function, ctx)
    return await returned if inspect.isawaitable(returned) else returned


def _rendered_keys(ctx: StepContext) -> dict[str, Json]:
    """Raises `StepError` for a placeholder with no value, as the real body would."""
    step = ctx.step
    keys: dict[str, Json] = (
        ctx.extras if ctx.config is None else ctx.config.model_dump(mode="json", by_alias=True, fallback=str)
    )
    if step.body_key == SCRIPT_BODY:
        keys["script"] = ctx.render(keys["script"])
    if step.body_key == CALL_BODY:
        keys["inputs"] = {key: value for key in step.input_keys if (value := ctx.renderer.find((key,))) is not NOTHING}
    return keys if step.cwd is None else {**keys, "cwd": ctx.render(step.cwd)}


def _outcome(stub: Stub, typed: str | None, ctx: StepContext) -> StepResult:
    step, output = ctx.step, stub.output if "output" in stub.model_fields_set else NOTHING
    if step.body_key in _TEXT_BODIES and step.output_schema is None:
        output = "" if output in (NOTHING, None) else typed or as_text(output)
    if output is NOTHING and (step.written_key is None or stub.route is not None):
        # No later step sees a value, so the stub need not make one up for the schema.
        ctx.surroundings.step = step.model_copy(update={"output_schema": None})
    if step.body_key == SCRIPT_BODY:
        stdout = "" if output is NOTHING else as_text(output)
        ctx.details |= {"exitCode": int(stub.fail is not None), "stdout": stdout}
    ctx.details |= stub.details
    if stub.fail is not None:
        return StepResult.failed(stub.fail, retry=stub.retry)
    if stub.answer is not None:
        answer = {"decision": stub.answer, "reason": stub.reason, "by": stub.by}
        return StepResult(ResultKind.OK, answer, route_key=stub.answer)
    if stub.event is not None:
        output = stub.event
    if stub.route is not None and "output" not in stub.model_fields_set:
        output = stub.route
    return StepResult(ResultKind.TERMINAL if stub.terminal else ResultKind.OK, output, route_key=stub.route)
