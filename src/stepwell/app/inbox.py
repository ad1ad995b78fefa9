"""What waits for a person, across gates, plans and reviews."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from stepwell.app.gates import Gates
from stepwell.app.lookup import find_run, find_step
from stepwell.app.runtime import Runtime
from stepwell.core.durations import as_epoch_ms
from stepwell.core.records import Signal
from stepwell.domain.gates import Gate, answer_event
from stepwell.domain.plans import Plan
from stepwell.domain.reviews import Review

if TYPE_CHECKING:
    from stepwell.store.inbox import Counts


class Place(NamedTuple):
    """Orders the inbox."""

    since: int
    kind: Literal["gate", "plan", "review"]
    name: str
    """A gate's run and step, a plan's number, or a review's run."""


class Inbox:
    """For a server, whose workspace always has a database."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def counts(self) -> "Counts":
        return await self._runtime.stores.inbox.counts()

    async def oldest(self, *, limit: int, after: Place | None) -> list[tuple[Place, Gate | Plan | Review]]:
        stores = self._runtime.stores
        gates = {
            Place(as_epoch_ms(gate.since), "gate", f"{gate.run_id}/{gate.step}"): gate
            for gate in await Gates(self._runtime).waiting()
        }
        plans, reviews = await stores.inbox.plans_and_reviews()
        places = [
            *gates,
            *(Place(since, "plan", str(number)) for since, number in plans),
            *(Place(since, "review", run_id) for since, run_id in reviews),
        ]
        found: list[tuple[Place, Gate | Plan | Review]] = []
        for place in sorted(each for each in places if after is None or each > after):
            if len(found) == limit:
                break
            if place.kind == "gate":
                found.append((place, gates[place]))
            elif place.kind == "plan":
                found.append((place, await stores.plans.get(int(place.name), None)))
            elif review := await stores.reviews.find(place.name):  # Its run may just have been pruned.
                found.append((place, review))
        return found

    async def gate_answer(self, run: str, path: str) -> Signal | None:
        """The wake-up that holds it, which is there as soon as it is given, whether or not the run has gone on."""
        found = await find_run(self._runtime, run)
        run_id, key = await find_step(self._runtime, found.id, path)
        signals = await self._runtime.stores.runs.signals(found.root_id, 0)
        return next((each for each in signals if (each.run_id, each.event) == (run_id, answer_event(key))), None)
