"""The gates that wait. They are answered through their runs."""

from typing import Annotated, Literal

from fastapi import Query
from pydantic import TypeAdapter

from stepwell.app.inbox import Inbox
from stepwell.core.durations import as_datetime, as_epoch_ms, iso_time
from stepwell.domain import gates
from stepwell.server.answers import Answer, Page, Time
from stepwell.server.paging import Cursor, Cursors, Limit, Serial
from stepwell.server.routing import ChosenRuntime, ChosenWorkspace, api_router

router = api_router("gates")

_CURSORS: Cursors[tuple[int, str, str]] = Cursors("gates", TypeAdapter(tuple[Serial, str, str]))


class Gate(Answer):
    run_id: str
    """The root run."""
    template_id: str
    step: str
    """Its step path from the root run."""
    prompt: str
    since: Time
    deadline: Time | None


class GatePage(Page):
    items: list[Gate]


class GateDecision(Answer):
    decision: Literal["approved", "rejected"]
    reason: str
    by: str
    at: Time


class GateOutcome(Answer):
    answer: GateDecision | None
    """Null if no person has answered there."""


@router.get("/gates")
async def list_gates(
    workspace: ChosenWorkspace,
    run: Annotated[str | None, Query(description="Default: every run.")] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> GatePage:
    """Those that wait for an answer, oldest first."""
    after = _CURSORS.read(cursor)
    later = [gate for gate in await workspace.gates.waiting(run) if after is None or _place(gate) > after]
    page, next_cursor = _CURSORS.cut(sorted(later, key=_place), limit, _place)
    return GatePage(items=Gate.each(page), next_cursor=next_cursor)


@router.get("/gates/answer")
async def get_gate_answer(
    runtime: ChosenRuntime,
    run: Annotated[str, Query(examples=["last"])],
    step: Annotated[str, Query(description="The gate's step path.", examples=["ship"])],
) -> GateOutcome:
    """The answer that stands, from the moment that it is given."""
    signal = await Inbox(runtime).gate_answer(run, step)
    answer = None if signal is None else signal.payload | {"at": iso_time(as_datetime(signal.sent_at))}
    return GateOutcome.model_validate({"answer": answer})


def _place(gate: gates.Gate) -> tuple[int, str, str]:
    return as_epoch_ms(gate.since), gate.run_id, gate.step
