"""The `ticket.*` bodies."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from stepwell.bodies.refusals import refusals_failing_the_step
from stepwell.core import hints, limits
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Model
from stepwell.core.results import StepResult
from stepwell.core.values import Json
from stepwell.domain.tickets import TicketDraft, TicketPort, TicketStatus
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body

_MOST_NAMED = 3


def _as_ids(value: Json) -> Json:
    """Text may be a script's output, with an id on each line, or a list with commas."""
    if isinstance(value, str):
        value = value.replace(",", " ").split(maxsplit=limits.ITEMS)
    elif type(value) is int:
        value = [str(value)]
    if isinstance(value, list) and len(value) > limits.ITEMS:
        raise ValueError(f"names more than the limit of {limits.ITEMS:,} tickets. Share them among several steps")
    return value


_Ids = Annotated[list[str], BeforeValidator(_as_ids, json_schema_input_type=list[str | int] | str | int)]


class CreateConfig(Model):
    title: str = Field(description="What is to be done, in a line.")
    body: str = Field(default="", description="The details.", json_schema_extra=hints.MULTILINE)
    assignee: str | None = Field(default=None, description="Any name, of a person or an agent.")
    parent: str | None = Field(
        default=None, description="The id of the ticket that this is a part of.", json_schema_extra=hints.RARE
    )
    status: Literal["backlog", "open", "inProgress", "inReview", "blocked"] = Field(
        default="open", description="The status that it starts in."
    )


class EndConfig(Model):
    ticket_id: str = Field(description="The ticket to end.")
    result: Json = Field(default=None, description="Any JSON value, which steps that await the ticket get.")


class AwaitConfig(Model):
    ticket_ids: _Ids = Field(description="One id, a list, or text with commas or lines between ids.")


class GetConfig(Model):
    ticket_id: str = Field(description="The ticket to read.")


_CREATE = BodyDeclaration(
    "ticket.create", "Creates a ticket. Its output is the ticket's id.", CreateConfig, title="Create a ticket"
)
_COMPLETE = BodyDeclaration("ticket.complete", "Ends a ticket as done.", EndConfig, title="Complete a ticket")
_CANCEL = BodyDeclaration("ticket.cancel", "Ends a ticket as cancelled.", EndConfig, title="Cancel a ticket")
_AWAIT = BodyDeclaration(
    "ticket.await",
    "Waits until tickets have ended. Its output lists each one's id, status and result.",
    AwaitConfig,
    title="Await tickets",
)
_GET = BodyDeclaration(
    "ticket.get", "Outputs a ticket, as `stepwell tickets show --json` does.", GetConfig, title="Read a ticket"
)


def ticket_bodies(tickets: TicketPort) -> list[Body]:
    return [
        Body(_CREATE, partial(_create, tickets)),
        Body(_COMPLETE, partial(_end, TicketStatus.DONE, tickets)),
        Body(_CANCEL, partial(_end, TicketStatus.CANCELLED, tickets)),
        Body(_AWAIT, partial(_await, tickets)),
        Body(_GET, partial(_get, tickets)),
    ]


async def _create(tickets: TicketPort, ctx: StepContext[CreateConfig]) -> StepResult:
    config = ctx.config
    draft = TicketDraft(config.title, config.body, config.assignee, config.parent, TicketStatus(config.status))
    with refusals_failing_the_step():
        ticket = await tickets.create(draft, idempotency_key=ctx.idempotency_key, cause=ctx.run_id)
    return StepResult.ok(ticket.id)


async def _end(status: TicketStatus, tickets: TicketPort, ctx: StepContext[EndConfig]) -> StepResult:
    with refusals_failing_the_step():
        ticket = await tickets.end(ctx.config.ticket_id, status, ctx.config.result, cause=ctx.run_id)
    if ctx.config.result is not None and ticket.result != ctx.mask.value(ctx.config.result)[0]:
        ctx.warn(f"ticket {ticket.id} had already ended as {status} with another result, which stands.")
    for run_id in ticket.runs_to_resume:
        ctx.warn(f"run {run_id} waited for ticket {ticket.id}. Unless a server is up: stepwell resume {run_id}")
    return StepResult.ok()


async def _await(tickets: TicketPort, ctx: StepContext[AwaitConfig]) -> StepResult:
    """Each call asks the tickets themselves, so it does not matter what has happened since the last."""
    named, event = ctx.config.ticket_ids, f"tickets:{ctx.idempotency_key}"
    with refusals_failing_the_step():
        if unended := await tickets.watch(named, ctx.run_id, event):
            return StepResult.suspend(event, reason=_until_ended(unended))
        outcomes = await tickets.outcomes(named)
    return StepResult.ok([{"id": each.id, "status": each.status.value, "result": each.result} for each in outcomes])


async def _get(tickets: TicketPort, ctx: StepContext[GetConfig]) -> StepResult:
    with refusals_failing_the_step():
        return StepResult.ok((await tickets.get(ctx.config.ticket_id)).to_json())


def _until_ended(ids: Sequence[str]) -> str:
    if len(ids) == 1:
        return f"until ticket {ids[0]} has ended"
    more = f" and {len(ids) - _MOST_NAMED:,} more" if len(ids) > _MOST_NAMED else ""
    return f"until tickets {', '.join(ids[:_MOST_NAMED])}{more} have ended"
