"""A template's steps and edges, without what they do, for drawing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stepwell.core.declaration import Catalog
from stepwell.core.definition import Repeat, StepDefinition, StepKind
from stepwell.core.errors import Problem, shortened
from stepwell.core.graph import FINALLY, Graph
from stepwell.core.values import as_text

_CALL_BODY = "flow.callPipeline"
_TELLING_KEYS = ("script", "prompt", "if", "switch", "wait", "set")
_FIRST_LINE = re.compile(r"^[^\S\n]*+([^\s#].*)", re.MULTILINE)
_LONGEST_TEXT = 120
# Every start leads to every step that has no `after`, which could be millions of edges.
_MOST_IMPLIED_EDGES = 50_000


@dataclass(frozen=True, slots=True)
class Edge:
    source: str
    target: str
    route: str | None
    after: str | None


@dataclass(frozen=True, slots=True)
class Step:
    id: str
    kind: StepKind
    body_key: str | None
    label: str | None
    summary: str | None
    for_each: str | None
    repeat: Repeat | None
    when: str | None
    routes: list[str] | None
    called_template_id: str | None
    is_finally: bool
    is_idempotent: bool
    continue_on_fail: bool
    line: int | None
    group: "Outline | None"


@dataclass(frozen=True, slots=True)
class Outline:
    steps: list[Step]
    edges: list[Edge]
    problem: Problem | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    """A step as far as it can be told, with the entries of its own steps."""

    step: StepDefinition
    line: int | None = None
    members: "Sequence[Entry] | None" = None
    is_finally: bool = False


def outline_of_graph(graph: Graph, catalog: Catalog) -> Outline:
    entries = _entries(graph.definition.steps)
    if graph.definition.finally_:
        entries.append(closing_entry(_entries(graph.definition.finally_)))
    return outline_of(entries, catalog)


def closing_entry(members: Sequence[Entry], line: int | None = None) -> Entry:
    return Entry(StepDefinition(id=FINALLY, kind=StepKind.LISTEN), line, members, is_finally=True)


def outline_of(entries: Sequence[Entry], catalog: Catalog) -> Outline:
    steps = {entry.step.id: entry.step for entry in entries if not entry.is_finally}
    return Outline([_step(entry, catalog) for entry in entries], [*_implied_edges(steps), *_edges(steps, catalog)])


def _entries(steps: list[StepDefinition]) -> list[Entry]:
    return [Entry(step, members=None if step.steps is None else _entries(step.steps)) for step in steps]


def _step(entry: Entry, catalog: Catalog) -> Step:
    step = entry.step
    called = step.extras.get("templateId") if step.body_key == _CALL_BODY else None
    return Step(
        id=step.id,
        kind=step.kind or StepKind.LISTEN,
        body_key=step.body_key,
        label=_one_line(step.label),
        summary=_summary(step),
        for_each=_one_line(step.for_each),
        repeat=step.repeat and step.repeat.model_copy(update={"until": _one_line(step.repeat.until) or ""}),
        when=_one_line(step.when),
        routes=_routes(step, catalog),
        called_template_id=shortened(called, 200) if isinstance(called, str) else None,
        is_finally=entry.is_finally,
        is_idempotent=step.is_idempotent,
        continue_on_fail=step.continue_on_fail,
        line=entry.line,
        group=None if entry.members is None else outline_of(entry.members, catalog),
    )


def _summary(step: StepDefinition) -> str | None:
    values = (step.body_keys.get(key) for key in _TELLING_KEYS)
    value = next((value for value in values if value is not None), step.extras.get("eventType"))
    if value is None:
        return None
    text = as_text(value)
    first = _FIRST_LINE.search(text)  # A script's comments and a prompt's headings say little.
    return _one_line(first[1] if first else text)


def _one_line(text: str | None) -> str | None:
    return shortened(" ".join((text or "")[: 10 * _LONGEST_TEXT].split()), _LONGEST_TEXT) or None


def _routes(step: StepDefinition, catalog: Catalog) -> list[str] | None:
    body = catalog.get(step.body_key or "")
    if step.kind is StepKind.FOR_EACH and not (body and body.plain_route):
        return []
    if body is not None and body.routes is not None:
        possible = body.routes(step)
        return None if possible is None else list(possible)
    return None if step.kind is StepKind.ROUTER else []


def _implied_edges(steps: dict[str, StepDefinition]) -> list[Edge]:
    starts = [step.id for step in steps.values() if step.kind is StepKind.TRIGGER]
    firsts = [step.id for step in steps.values() if not step.after and step.kind is not StepKind.TRIGGER]
    if len(starts) * len(firsts) > _MOST_IMPLIED_EDGES:
        return []
    return [Edge(start, first, None, None) for start in starts for first in firsts]


def _edges(steps: dict[str, StepDefinition], catalog: Catalog) -> Iterator[Edge]:
    for step in steps.values():
        for after, (source, route) in dict(zip(step.after, step.edges, strict=True)).items():
            if source in steps:
                body = None if step.kind is StepKind.ROUTER else catalog.get(steps[source].body_key or "")
                yield Edge(source, step.id, route or (body.plain_route if body else None), after)
