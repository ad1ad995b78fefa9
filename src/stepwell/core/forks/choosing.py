"""Chooses what a fork takes over."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from stepwell.core.definition import StepDefinition
from stepwell.core.forks.comparing import difference, has_other_patience, reordered_keys, sources_of
from stepwell.core.forks.past import Past, graph_within
from stepwell.core.forks.reading import Bodies, Changed, deciding_reads, variables_of
from stepwell.core.graph import Graph
from stepwell.core.records import StepKey, StepRecord, step_path
from stepwell.core.state import ITEM_ERRORS, STEP_ERRORS, StateLog
from stepwell.core.statuses import Status
from stepwell.core.values import Json

_ASKED = "the fork starts here"
_FAILED = "it failed"
_UNFINISHED = "it had not finished"
_IN_PART = "a part of it runs again"


@dataclass(frozen=True)
class Wish:
    """What is to differ in one run of the tree."""

    start: tuple[StepKey, ...] = ()
    failed: bool = False
    changed: Changed = field(default_factory=Changed)
    outputs: Mapping[str, Json] = field(default_factory=dict)
    """By step, what takes the place of its output."""
    leads_to_a_change: bool = False
    """A step after this child run gets other values."""


@dataclass(eq=False)
class Choice:
    past: Past
    graph: Graph
    kept: set[StepKey] = field(default_factory=set)
    """Taken over as they are, with their child runs."""
    given: dict[str, Json] = field(default_factory=dict)
    reopened: "dict[StepKey, Choice]" = field(default_factory=dict)
    """Those whose child run goes on from what it keeps."""
    item_counts: dict[str, int] = field(default_factory=dict)
    """For each forEach or loop that goes on from what it keeps."""
    again: dict[StepKey, str] = field(default_factory=dict)
    """In run order, all that does not stand, and why. Items are here only if others of their step are kept."""
    is_affected: bool = False
    """Something in it was asked for or has changed. A child run that is not stands or falls with its step."""


def choose(past: Past, graph: Graph, wish: Wish, bodies: Bodies) -> Choice:
    return _Chooser(past, graph, wish, bodies).choose()


class _Chooser:
    def __init__(self, past: Past, graph: Graph, wish: Wish, bodies: Bodies) -> None:
        self._past = past
        self._graph = graph
        self._wish = wish
        self._bodies = bodies
        self._choice = Choice(past, graph)
        self._rewritten = reordered_keys(past.graph, graph)
        """State keys of this run that have other values, with the steps that write them."""
        for step_id in wish.outputs:
            has_failed = past.records[step_id, None].status is Status.FAILED
            for key in (graph.steps[step_id].written_key or "", *((STEP_ERRORS, ITEM_ERRORS) if has_failed else ())):
                self._rewritten.setdefault(key, []).append(step_id)

    def choose(self) -> Choice:
        choice, graph, past = self._choice, self._graph, self._past
        choice.is_affected = bool(self._rewritten) or past.graph.steps.keys() != graph.steps.keys()
        items: dict[str, list[StepKey]] = {}
        for key in past.records:
            items.setdefault(key[0], []).append(key)
        for step in (graph.steps[step_id] for step_id in graph.order):
            key, record = (step.id, None), past.records.get((step.id, None))
            if step is graph.closing:
                choice.is_affected |= key in self._wish.start[:1]
                choice.again[key] = "it always runs"
            elif cause := self._cause(step, record):
                choice.again[key], choice.is_affected = cause, True
            elif source := next((each for each in sources_of(graph, step.id) if (each, None) in choice.again), None):
                choice.again[key] = f'it comes after "{source}"'
            elif step.id in self._wish.outputs:
                choice.given[step.id] = self._wish.outputs[step.id]
            elif record is not None and record.item_count is not None:
                self._choose_items(step, record)
            elif reason := self._choose_one(step, key, self._wish.failed):
                choice.again[key] = reason
            else:
                choice.kept.update(items[step.id])
        return choice

    def _cause(self, step: StepDefinition, record: StepRecord | None) -> str | None:
        """Why nothing of a step can be kept, whatever came before it."""
        old, event_type = self._past.graph, self._past.run.event_type
        if self._wish.start == ((step.id, None),):
            return _ASKED
        if step.id in self._graph.triggers and old.start_for(event_type) != self._graph.start_for(event_type):
            return "the run enters at another start"
        if changed := difference(old, self._graph, step.id, record):
            return changed
        seen = self._seen_by(step)
        if record is not None and record.status is Status.SKIPPED:
            name = seen.first_in(deciding_reads(step)) if record.live else None
            return name and f'its when reads "{name}"'
        if name := seen.first_in(self._bodies.reads(step)):
            return f'it reads "{name}"'
        if self._bodies.is_gate(step) and self._leads_to_a_change(step, seen):
            return "it was answered for other values"
        return None

    def _choose_one(self, step: StepDefinition, key: StepKey, picks_failed: bool) -> str | None:
        """For a step, an item or a round. Gives the reason if it cannot stand."""
        choice, start, record = self._choice, self._wish.start, self._past.records.get(key)
        if start == (key,):
            choice.is_affected = True
            return _ASKED
        if record is None:
            return _UNFINISHED
        inner = None
        if child := self._past.children.get(key):
            seen = self._seen_by(step)
            changed = Changed() if step.steps is None else seen.hiding(variables_of(step))
            guards = self._leads_to_a_change(step, seen)
            wish = Wish(start[1:] if key in start[:1] else (), picks_failed, changed, leads_to_a_change=guards)
            inner = choose(child, graph_within(self._graph, step.id, child), wish, self._bodies)
        reason = _IN_PART if inner and inner.is_affected else self._own_reason(step, record, picks_failed)
        choice.is_affected |= reason == _IN_PART
        # A child that completed, and whose state was refused, would only give that state again.
        if reason and inner and (inner.kept or inner.reopened) and (inner.again or inner.is_affected):
            choice.reopened[key] = inner
        elif inner and inner.is_affected and inner.again:
            first, why = next(iter(inner.again.items()))
            return f'all of it runs again, from "{step_path(key)}/{step_path(first)}": {why}'
        return reason

    def _own_reason(self, step: StepDefinition, record: StepRecord, picks_failed: bool) -> str | None:
        if record.status is Status.FAILED:
            is_picked = picks_failed or has_other_patience(self._past.graph.steps[step.id], step)
            self._choice.is_affected |= is_picked
            return _FAILED if is_picked or not record.stands else None
        if record.status is Status.COMPLETED and not record.live:
            return "it ended the run"
        return None if record.stands else _UNFINISHED

    def _choose_items(self, step: StepDefinition, whole: StepRecord) -> None:
        """Items do not see each other. A round sees the one before it."""
        choice, count = self._choice, whole.item_count or 0
        kept: list[StepKey] = []
        again: dict[StepKey, str] = {}
        for key in ((step.id, index) for index in range(count)):
            if reason := self._choose_one(step, key, self._wish.failed and self._failures_count(step, whole, key)):
                again[key] = reason
                if step.repeat is not None:
                    count = key[1] + 1
                    break
            else:
                kept.append(key)
        choice.kept.update(kept)
        reason = self._own_reason(step, whole, self._wish.failed) or (_IN_PART if again else None)
        if reason is None:
            choice.kept.add(whole.key)
        elif kept or any(key in choice.reopened for key in again):
            choice.item_counts[step.id] = count
            choice.again |= {whole.key: reason, **again}
        else:
            choice.again[whole.key] = next(iter(again.values()), reason)

    def _failures_count(self, step: StepDefinition, whole: StepRecord, key: tuple[str, int]) -> bool:
        """What failed within a round is what a loop goes round for, so only its last word is looked at."""
        if step.repeat is None:
            return True
        record = self._past.records.get(key)
        is_last = key[1] + 1 == whole.item_count
        return is_last and record is not None and (whole.status is Status.COMPLETED or record.status is Status.FAILED)

    def _seen_by(self, step: StepDefinition) -> Changed:
        outer, is_ancestor = self._wish.changed, self._graph.is_ancestor
        if not (outer or self._rewritten):
            return outer
        own = {key for key, writers in self._rewritten.items() if any(is_ancestor(w, step.id) for w in writers)}
        written = self._state.seen_by(step.id)
        seen = outer.hiding([key for key in outer.inputs | outer.state if key in written])
        steps = {each for each in self._wish.outputs if is_ancestor(each, step.id)}
        return replace(seen, state=seen.state | own, steps=seen.steps | steps)

    def _leads_to_a_change(self, step: StepDefinition, seen: Changed) -> bool:
        """An answer was not about a value that only came into being after it."""
        return self._wish.leads_to_a_change or (bool(seen) and step.id in self._before_changes)

    @cached_property
    def _before_changes(self) -> set[str]:
        """The steps after which one reads a changed value, or follows one that does."""
        graph, wish = self._graph, self._wish
        state, steps = wish.changed.state.union(self._rewritten), wish.changed.steps.union(wish.outputs)
        anywhere = replace(wish.changed, state=state, steps=steps)
        reached: set[str] = set()
        for step_id in graph.order:
            follows = not reached.isdisjoint(sources_of(graph, step_id))
            if follows or anywhere.first_in(self._bodies.reads_within([graph.steps[step_id]])):
                reached.add(step_id)
        before: set[str] = set()
        for step_id in reversed(graph.order):
            if step_id in reached or step_id in before:
                before.update(sources_of(graph, step_id))
        return before

    @cached_property
    def _state(self) -> StateLog:
        return StateLog(self._past.graph, self._past.records)
