"""A template's steps and edges, arranged for scheduling."""

import hashlib
import heapq
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from typing import NamedTuple, TypeAlias

from stepwell.core import step_set
from stepwell.core.definition import PipelineDefinition, StepDefinition, StepKind
from stepwell.core.step_set import StepSet
from stepwell.core.values import encode

Routes: TypeAlias = frozenset[str] | None
"""The routes on which an edge is live. `None` is a plain edge."""

DEFAULT_ROUTE = "default"
FINALLY = "finally"


class Graph:
    """Built once for a definition whose kinds and bodies are filled in, and shared by all its runs.

    Validation builds one too, so edges to nothing are left out here, and a cycle leaves steps in `unordered`.
    """

    def __init__(self, definition: PipelineDefinition) -> None:
        self.definition = definition
        self.steps: dict[str, StepDefinition] = {step.id: step for step in definition.steps}
        self.triggers = [step.id for step in definition.steps if step.kind is StepKind.TRIGGER]
        self.first_steps = [s.id for s in definition.steps if not s.after and s.kind is not StepKind.TRIGGER]
        """The steps that follow whichever start is taken."""
        self.incoming = {step.id: self._edges_into(step) for step in self.steps.values()}
        self.outgoing: dict[str, dict[str, Routes]] = {step_id: {} for step_id in self.steps}
        for target, sources in self.incoming.items():
            for source, routes in sources.items():
                self.outgoing[source][target] = routes
        self.order = self._run_order()
        self.closing: StepDefinition | None = None
        """The template's `finally`, as a group that no edge leads to and that comes last in run order."""
        if definition.finally_:
            self.closing = StepDefinition(id=FINALLY, kind=StepKind.LISTEN, output_key=None, steps=definition.finally_)
            self.steps[FINALLY], self.incoming[FINALLY], self.outgoing[FINALLY] = self.closing, {}, {}
            self.order.append(FINALLY)
        self.position = {step_id: position for position, step_id in enumerate(self.order)}
        self.unordered = [step_id for step_id in self.steps if step_id not in self.position]
        self._edge_counts: dict[str | None, dict[str, int]] = {}
        self._inner: dict[str, Graph] = {}

    @property
    def limited(self) -> PipelineDefinition | None:
        """The definition, if it limits how many of its runs go on at once."""
        return None if self.definition.concurrency is None else self.definition

    @cached_property
    def document(self) -> str:
        return encode(self.definition.to_json())

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.document.encode()).hexdigest()

    @cached_property
    def ancestors(self) -> dict[str, StepSet]:
        starts = step_set.EMPTY
        for trigger in self.triggers:
            starts = step_set.including(starts, self.position[trigger])
        ancestors = dict.fromkeys(self.first_steps, starts)
        through: dict[str, StepSet] = {}  # A step and its ancestors. The branches of a fan-out share it.
        for step_id in self.order:
            found = ancestors.get(step_id, step_set.EMPTY)
            for source in self.incoming[step_id]:
                found = step_set.union(found, through[source])
            ancestors[step_id] = found
            through[step_id] = step_set.including(found, self.position[step_id])
        if self.closing is not None:
            ancestors[FINALLY] = reduce(step_set.including, range(self.position[FINALLY]), step_set.EMPTY)
        return ancestors

    @cached_property
    def named_routes(self) -> dict[str, set[str]]:
        """For each step, the routes that some edge names."""
        named: dict[str, set[str]] = {}
        for step in self.steps.values():
            for source, route in step.edges:
                if route is not None:
                    named.setdefault(source, set()).add(route)
        return named

    @cached_property
    def loops(self) -> frozenset[str]:
        return frozenset(step.id for step in self.steps.values() if step.repeat is not None)

    def inner(self, group_id: str) -> "Graph":
        """That of a group's child runs."""
        if group_id not in self._inner:
            steps = self.steps[group_id].steps or []
            self._inner[group_id] = Graph(PipelineDefinition(id=self.definition.id, steps=steps))
        return self._inner[group_id]

    def all_steps(self) -> Iterator[StepDefinition]:
        """With those inside groups and `finally`."""
        return with_inner_steps(self.steps.values())

    def is_ancestor(self, earlier: str, later: str) -> bool:
        return earlier in self.position and step_set.contains(self.ancestors[later], self.position[earlier])

    def start_for(self, event_type: str) -> str | None:
        """The trigger step at which a run enters. `None` is the start that a template without one gets."""
        for wanted in (event_type, None):
            for trigger in self.triggers:
                if self.steps[trigger].extras.get("eventType") == wanted:
                    return trigger
        return self.triggers[0] if self.triggers else None

    def edge_counts(self, start: str | None) -> dict[str, int]:
        """For each step that a start reaches, how many of its edges come from such steps."""
        if start not in self._edge_counts:
            counts = dict.fromkeys(self.first_steps if start is None else [start, *self.first_steps], 0)
            for step_id in self.order:
                if step_id in counts:
                    for target in self.outgoing[step_id]:
                        counts[target] = counts.get(target, 0) + 1
            self._edge_counts[start] = counts
        return self._edge_counts[start]

    def _edges_into(self, step: StepDefinition) -> dict[str, Routes]:
        """Several routes of one source count as one edge."""
        if step.kind is StepKind.TRIGGER:
            return {}
        by_source: dict[str, list[str | None]] = {}
        for source, route in step.edges:
            if source in self.steps:
                by_source.setdefault(source, []).append(route)
        return {source: _routes(routes) for source, routes in by_source.items()}

    def _run_order(self) -> list[str]:
        """Topological, with the starts first and ties broken by position in the file."""
        rank = {step_id: (step.kind is not StepKind.TRIGGER, n) for n, (step_id, step) in enumerate(self.steps.items())}
        unplaced_sources = {step_id: len(sources) for step_id, sources in self.incoming.items()}
        free = sorted((rank[step_id], step_id) for step_id, count in unplaced_sources.items() if not count)
        order = []
        while free:
            _, step_id = heapq.heappop(free)
            order.append(step_id)
            for target in self.outgoing[step_id]:
                unplaced_sources[target] -= 1
                if not unplaced_sources[target]:
                    heapq.heappush(free, (rank[target], target))
        return order


class Startable(NamedTuple):
    """One version of a template, with its switch."""

    graph: Graph
    version: int
    is_enabled: bool


def with_inner_steps(steps: Iterable[StepDefinition]) -> Iterator[StepDefinition]:
    for step in steps:
        yield step
        if step.steps:
            yield from with_inner_steps(step.steps)


def _routes(named: Iterable[str | None]) -> Routes:
    routes = set(named)
    return None if None in routes else frozenset(route for route in routes if route is not None)
