"""What waits for a person, across gates, plans and reviews."""

from stepwell.app.lookup import find_run, find_step
from stepwell.app.runtime import Runtime
from stepwell.core.records import Signal
from stepwell.domain.gates import answer_event


async def gate_answer(runtime: Runtime, run: str, path: str) -> Signal | None:
    """The wake-up that holds it, which is there as soon as it is given, whether or not the run has gone on."""
    found = await find_run(runtime, run)
    run_id, key = await find_step(runtime, found.id, path)
    signals = await runtime.stores.runs.signals(found.root_id, 0)
    return next((each for each in signals if (each.run_id, each.event) == (run_id, answer_event(key))), None)
