"""What keeps a run from completing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stepwell.core.values import Json
from stepwell.domain.budgets import Budget

ObstacleKind = Literal[
    "failed",
    "outOfRounds",
    "interrupted",
    "waitedTooLong",
    "noTerminal",
    "rejected",
    "finishing",
    "gate",
    "budget",
    "time",
    "event",
    "wakeup",
    "tickets",
    "plan",
    "plugin",
    "queued",
    "ownerless",
    "worker",
]


@dataclass(frozen=True, slots=True)
class Obstacle:
    kind: ObstacleKind
    step: str | None = None
    message: str | None = None
    is_idempotent: bool = True
    others: int = 0
    awaited: Sequence[str] = ()
    match: dict[str, Json] | None = None
    until: int | None = None
    budget: Budget | None = None
    run_id: str | None = None
