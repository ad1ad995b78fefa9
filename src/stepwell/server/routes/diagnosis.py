"""Where a run has come from, and what keeps it from completing. Neither reads its state."""

from dataclasses import asdict
from typing import Literal

from stepwell.app.lookup import find_run
from stepwell.app.obstacles import obstacles_of
from stepwell.app.origins import origin_of, read_bare
from stepwell.core.definition import InputDefinition
from stepwell.core.durations import as_datetime, iso_time
from stepwell.core.values import Json
from stepwell.domain.budgets import Budget
from stepwell.domain.obstacles import Obstacle, ObstacleKind
from stepwell.server.answers import Answer, RunStatus, Time
from stepwell.server.routing import ChosenRuntime, RunName, api_router

router = api_router("runs")


class RunOrigin(Answer):
    root_run_id: str
    step: str | None
    """For a child run, the step path that leads to it from the root."""
    forked_from: str | None
    stored_version: int | None
    """The current version of the stored template that has the run's `templateId`, if there is one."""
    is_of_stored_template: bool
    """False for a run of a file or a text."""


class RunInputs(Answer):
    declared: list[InputDefinition]
    """By the run's own version of its template."""
    values: dict[str, Json]


class SpentBudget(Answer):
    scope: Literal["run", "childRun", "day"]
    limit_usd: float
    spent_usd: float


class RunObstacle(Answer):
    kind: ObstacleKind
    """More kinds may be added."""
    step: str | None
    """Its step path from this run. Null if it is about the run itself."""
    message: str | None
    """An error, the reason for a rejection, the worker that is awaited, or what a plugin says that it waits for."""
    is_idempotent: bool
    others: int
    """Further items with the same status that are not listed. With `queued`, the queued runs that come first."""
    awaited: list[str]
    """By kind: an event's type, wake-ups, tickets, a plan, a body's key, a queue, or the runs that have a place."""
    match: dict[str, Json] | None
    """What the awaited event's payload must hold."""
    until: Time | None
    """When it goes on by itself."""
    budget: SpentBudget | None
    run_id: str | None
    """The run to send a wake-up to."""


class RunObstacles(Answer):
    status: RunStatus
    finished_at: Time | None
    outcome: RunStatus | None
    """The status that it ends in, once that is decided. Until then it may be stopping its steps, or in `finally`."""
    items: list[RunObstacle]
    """In run order: at most 100, and three items of each step."""


@router.get("/runs/{run}/origin")
async def get_run_origin(runtime: ChosenRuntime, run: RunName) -> RunOrigin:
    """The runs and the template that it has come from."""
    return RunOrigin(**asdict(await origin_of(runtime, await find_run(runtime, run))))


@router.get("/runs/{run}/inputs")
async def get_run_inputs(runtime: ChosenRuntime, run: RunName) -> RunInputs:
    """What it was given, for starting or forking it with other values."""
    found = await find_run(runtime, run)
    _, graph = await read_bare(runtime, found.id)
    return RunInputs(declared=graph.definition.inputs, values=found.payload)


@router.get("/runs/{run}/obstacles")
async def get_run_obstacles(runtime: ChosenRuntime, run: RunName) -> RunObstacles:
    """Why it has failed and what it waits for, also within its child runs."""
    found = await find_run(runtime, run)
    items = [_obstacle(each, found.root_id) for each in await obstacles_of(runtime, found)]
    about = {"status": found.status, "finishedAt": _time(found.finished_at), "outcome": found.outcome}
    return RunObstacles.model_validate(about | {"items": items})


def _obstacle(obstacle: Obstacle, root_id: str) -> RunObstacle:
    budget = obstacle.budget and _budget(obstacle.budget, root_id)
    return RunObstacle.model_validate(asdict(obstacle) | {"until": _time(obstacle.until), "budget": budget})


def _budget(budget: Budget, root_id: str) -> SpentBudget:
    scope = "childRun" if budget.scope_type == "run" and budget.scope_id != root_id else budget.scope_type
    amounts = {"limitUsd": budget.limit_micros / 1e6, "spentUsd": budget.spent_micros / 1e6}
    return SpentBudget.model_validate({"scope": scope} | amounts)


def _time(epoch_ms: int | None) -> str | None:
    return None if epoch_ms is None else iso_time(as_datetime(epoch_ms))
