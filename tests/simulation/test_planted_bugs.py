"""Shows that the simulator can fail: each case rewrites one line of the engine, and some seed must notice."""

import inspect
import textwrap

import pytest

from stepwell.core.ledger import Ledger
from stepwell.core.machine import RunMachine
from stepwell.core.scheduler import Scheduler
from stepwell.core.state import StateLog
from stepwell.core.timers import Timers
from stepwell.engine.base import Engine
from stepwell.engine.driver import RunDriver
from stepwell.engine.surroundings import RunScene
from stepwell.engine.tree import RunTree
from tests.simulation.scenario import simulate

BUGS = {
    "a step is decided at its first edge": (
        Scheduler,
        "settle",
        "== self._edge_counts[target]",
        "== 1",
        "before its edges had settled",
    ),
    "a body starts before its commit": (
        RunDriver,
        "_turn",
        "    if await self._store(",
        "    while starts: self._start(*starts.pop())\n    if await self._store(",
        "before that was on disk",
    ),
    "retry reopens tolerated failures": (
        Ledger,
        "reopen",
        "if not record.stands:",
        "if not record.stands or record.status == 'failed':",
        "a stored result changed",
    ),
    "recovery forgets idempotent: false": (
        RunMachine,
        "_recover",
        "if not self.is_idempotent(record):",
        "if False:",
        "is not idempotent, and started again",
    ),
    "a child's spend is not passed up": (
        RunTree,
        "report",
        "place = place[0].caller",
        "place = None",
        "does not cost what its child did",
    ),
    "a step sees its siblings' writes": (
        StateLog,
        "_visible",
        "if step_id is None or not writers:",
        "if True:",
        "is not|differs",
    ),
    "a restart skips the wait for a retry": (
        RunMachine,
        "_recover",
        "elif record.retry_at is not None:",
        "elif False:",
        "did not wait before its retry",
    ),
    "an answer counts only when it is read": (
        Timers,
        "_listen",
        "max(self._wakeups[event].sent_at for event in events)",
        "2**62",
        "answered in time|does not end",
    ),
    "a retry does not run finally again": (
        Ledger,
        "reopen",
        "if closing is not None and",
        "if False and",
        "its finally did not run again|was told",
    ),
    "a round is given the one before the last": (RunScene, "_variables", "index - 1]", "0]", "is not|differs"),
    "a live owner is taken for dead": (
        Engine,
        "is_driven",
        "presence.is_alive(run.owner)",
        "False",
        "twice at once|two processes|on disk|before its bodies",
    ),
}


@pytest.mark.parametrize("bug", BUGS)
def test_the_simulator_catches(bug, monkeypatch):
    owner, name, right, wrong, symptom = BUGS[bug]
    source = textwrap.dedent(inspect.getsource(getattr(owner, name)))
    assert source.count(right) == 1, "the engine has changed: plant this bug anew"
    planted = {}
    exec(source.replace(right, wrong), vars(inspect.getmodule(owner)), planted)
    monkeypatch.setattr(owner, name, planted[name])
    with pytest.raises(AssertionError, match=rf"\A[^\n]*({symptom})"):
        list(map(simulate, range(1000)))
