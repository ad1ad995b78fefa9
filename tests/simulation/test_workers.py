from collections import Counter

import pytest

from stepwell.core.machine import RunMachine
from stepwell.store.cluster import turns
from tests.simulation.workers import simulate_on_workers


def test_every_invariant_holds_on_workers():
    tally = sum(map(simulate_on_workers, range(20)), Counter())
    faults = ("attempts that timed out", "turns taken again", "turns that two workers took at once", "continued as new")
    assert [fault for fault in faults if not tally[fault]] == []


def _as_if_never_begun(machine, record, now, *, has_begun, lose=RunMachine.lose):
    lose(machine, record, now, has_begun=False)


@pytest.mark.parametrize(
    ("owner", "name", "planted", "symptom"),
    [
        (RunMachine, "lose", _as_if_never_begun, "is not idempotent, and started again"),
        (turns, "catch_up", lambda *_: None, "does not cost|the report is off"),
    ],
)
def test_a_planted_bug_is_caught(monkeypatch, owner, name, planted, symptom):
    monkeypatch.setattr(owner, name, planted)
    with pytest.raises(AssertionError, match=symptom):
        sum(map(simulate_on_workers, range(200)), Counter())
