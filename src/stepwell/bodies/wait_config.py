"""What a `wait` may say, and its validation."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from stepwell.core import hints
from stepwell.core.definition import Model, StepDefinition, TriggerDefinition
from stepwell.core.durations import as_epoch_ms, format_duration, parse_duration
from stepwell.core.errors import Location, Problem, shortened, suggestion
from stepwell.core.fitting import any_value_as_text, fit, name_of
from stepwell.core.placeholders import texts_in
from stepwell.core.values import Json, as_text, describe
from stepwell.triggers.checks import doubts_of
from stepwell.triggers.events import DOMAIN_EVENTS

_FORMS = "Write wait: 10m, wait: {until: 2030-01-31T09:00:00Z} or wait: {event: PrMerged}."


class Awaited(Model):
    until: str | None = Field(None, description="An ISO 8601 time, with its zone.")
    event: str | None = Field(None, description="A domain event.", examples=list(DOMAIN_EVENTS))
    match: dict[str, Json] = Field({}, description="For each payload key or dotted path, the values it may have.")
    since: Literal["step", "run"] = Field("step", description="From whose start on an event counts.")


_AWAITED = Awaited.model_json_schema()
_SCHEMAS = [
    {"title": "For a while", "type": "string", "examples": ["10m"], **hints.DURATION},
    hints.variant(_AWAITED, "Until a time", ("until",)),
    hints.variant(_AWAITED, "For an event", ("event", "match", "since")),
]


class WaitConfig(Model):
    # Read by `faults_of`, because the errors of a union would name each of its forms.
    wait: Annotated[Json, WithJsonSchema({"anyOf": _SCHEMAS})] = Field(
        description="A duration such as `10m`, `{until: TIME}`, or `{event, match, since}`.", examples=["10m"]
    )


def parse_time(text: str) -> int:
    try:
        time = datetime.fromisoformat(text.strip())
    except ValueError:
        time = None
    if time is None or time.tzinfo is None or not 1970 < time.year < 9999:
        raise ValueError("must be a time with its zone, such as 2030-01-31T09:00:00Z")
    return as_epoch_ms(time)


def read_awaited(wait: dict[str, Json]) -> tuple[Awaited | None, list[Problem]]:
    return fit(Awaited, dict(wait), any_value_as_text)


def faults_of(wait: Json) -> Iterator[tuple[Location, str]]:
    """Each with its place below `wait`."""
    if not isinstance(wait, dict):
        try:
            parse_duration(as_text(wait))
        except ValueError as error:
            yield (), f"wait {error}, not {describe(wait)}."
        return
    awaited, problems = read_awaited(wait)
    for problem in problems:
        yield problem.location, f"{name_of(('wait', *problem.location))} {problem.message}"
    if awaited is None:
        return
    if (awaited.until is None) == (awaited.event is None):
        yield (), f"wait needs exactly one of until and event. {_FORMS}"
    elif awaited.until is not None:
        for key in sorted({"match", "since"} & awaited.model_fields_set):
            yield (key,), f"wait.{key} is for an event. Remove it."
        try:
            parse_time(awaited.until)
        except ValueError as error:
            yield ("until",), f"wait.until {error}, not {describe(awaited.until)}."
    elif (event := str(awaited.event)) not in DOMAIN_EVENTS:
        fix = suggestion(event, DOMAIN_EVENTS, f"They are {', '.join(DOMAIN_EVENTS)}.")
        yield ("event",), f'"{shortened(event)}" is not a domain event. {fix}'
    for path in (path for path, allowed in awaited.match.items() if allowed == []):
        yield ("match", path), f"wait.match allows no value for {shortened(path)}, so no event could end it. List one."


def check_wait(step: StepDefinition, suspension_limit_ms: int) -> Iterator[Problem]:
    wait = step.body_keys.get("wait")
    unknown = {place for place, _ in texts_in(wait)}
    faults = [Problem(message, ("wait", *place)) for place, message in faults_of(wait) if place not in unknown]
    yield from faults
    if faults or () in unknown:
        return
    length = step.timeout_ms
    if not isinstance(wait, dict):
        length = parse_duration(as_text(wait))
        if step.timeout_ms is not None and step.timeout_ms < length:
            yield Problem(f"its timeoutMs always ends it before its wait of {wait}. Remove one.", ("wait",), "warning")
    elif wait.get("event") in DOMAIN_EVENTS and isinstance(match := wait.get("match"), dict):
        known: dict[str, Json] = {path: [] if any(texts_in(allowed)) else allowed for path, allowed in match.items()}
        for place, doubt in doubts_of(TriggerDefinition(event=wait["event"], match=known), ()):
            yield Problem(doubt, ("wait", *place), "warning")
    if length is not None and length > suspension_limit_ms and not step.awaits_approval:
        yield Problem(
            f"it waits up to {format_duration(length)}, but suspendedStepTimeout fails it after "
            f"{format_duration(suspension_limit_ms)}. "
            "Raise that in stepwell.yaml, or exempt the step with extras.awaitApproval: true.",
            ("wait",),
            "warning",
        )
