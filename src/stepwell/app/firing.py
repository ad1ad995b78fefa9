"""Turns a trigger and a payload into a logged firing and, where it may, a run."""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from stepwell.app.runtime import Runtime
from stepwell.core import limits
from stepwell.core.errors import StepwellError
from stepwell.core.graph import Graph
from stepwell.core.inputs import payload_from
from stepwell.core.outputs import storable_message
from stepwell.core.values import Json
from stepwell.domain.triggers import Armed, Delivery, Firing, Outcome, Shot
from stepwell.engine.base import Underway
from stepwell.triggers.payloads import FilteredError, payload_for

MOST_DRIVEN = 1000
"""Runs that one server holds in memory. Further ones wait on disk, as `pending`."""

_log = logging.getLogger("stepwell")


def disabled(template_id: str) -> str:
    return f'template "{template_id}" is disabled. Switch it on with: stepwell templates enable {template_id}'


@dataclass(frozen=True, slots=True)
class Fired:
    firing: Firing
    drive: Underway | None
    """Set if this process has set going the run that it started."""


class Firer:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._notes: dict[str, list[str]] = {}

    def aim(
        self,
        armed: Armed,
        payload: dict[str, Json],
        *,
        dedupe_key: str | None = None,
        chain_depth: int = 0,
        delivery: Delivery | None = None,
    ) -> Shot:
        """Never raises: whatever is wrong with one trigger becomes its outcome."""
        trigger, template = armed
        shot = self.blank(trigger.template_id, trigger.event_type, Outcome.STARTED, None)
        shot.dedupe_key, shot.chain_depth, shot.delivery = dedupe_key, chain_depth, delivery
        try:
            payload = payload_for(trigger.definition, payload)
            if not template.is_enabled:
                shot.outcome, shot.detail = Outcome.TEMPLATE_DISABLED, disabled(trigger.template_id)
            elif chain_depth >= limits.CHAIN_DEPTH:
                shot.outcome = Outcome.CHAIN_TOO_DEEP
                shot.detail = (
                    f"{chain_depth} runs have each started the next, which is the limit. Break the loop with match."
                )
            else:
                payload, notes = _with_inputs(template.graph, payload), self._preflight(template.graph)
                shot.run = self._runtime.engine.new_run(template, payload, notes, trigger.event_type)
                shot.graph = template.graph
        except Exception as error:
            if not isinstance(error, FilteredError | StepwellError):
                _log.exception('the %s trigger of "%s" could not be judged', trigger.event_type, trigger.template_id)
            shot.outcome = Outcome.FILTERED if isinstance(error, FilteredError) else Outcome.BAD_INPUT
            shot.detail = storable_message(error, self._runtime.mask)
        return shot

    def blank(self, template_id: str, event_type: str, outcome: Outcome, detail: str | None) -> Shot:
        return Shot(template_id, event_type, self._runtime.clock.now(), outcome, detail)

    async def fire(self, shot: Shot, *, must_drive: bool = False) -> Fired:
        async def store() -> list[Firing]:
            return [await self._runtime.stores.firings.fire(shot)]

        return (await self.fire_all([shot], store, must_drive=must_drive))[0]

    async def fire_all(
        self, shots: Sequence[Shot], store: Callable[[], Awaitable[list[Firing]]], *, must_drive: bool = False
    ) -> list[Fired]:
        """`store` gives a firing for each shot, or none if another process came first."""
        engine = self._runtime.engine
        has_room = must_drive or (engine.load < MOST_DRIVEN and not self._runtime.is_paused)
        mine = [shot.run for shot in shots if shot.run is not None and has_room]
        with engine.reserving(mine):
            firings = await store()
            fired = []
            for shot, firing in zip(shots, firings, strict=False):
                is_mine = has_room and firing.outcome is Outcome.STARTED
                drive = engine.take_up(shot.run, shot.graph) if is_mine and shot.run and shot.graph else None
                fired.append(Fired(firing, drive))
                for listener in self._runtime.firing_listeners:
                    listener(firing)
        return fired

    def _preflight(self, graph: Graph) -> list[str]:
        """It depends on the configuration and the environment, which a process reads once."""
        if graph.digest not in self._notes:
            self._notes[graph.digest] = self._runtime.bodies().preflight(graph.all_steps())
        return self._notes[graph.digest]


def _with_inputs(graph: Graph, payload: Mapping[str, Json]) -> dict[str, Json]:
    """Only declared inputs are checked: a webhook's body may be larger than a value may."""
    declared = graph.definition.inputs
    given = {each.key: payload[each.key] for each in declared if each.key in payload}
    rest = {key: value for key, value in payload.items() if key not in given}
    return rest | payload_from(declared, given, how="Give it a default, or supply it under the trigger's inputs.")
