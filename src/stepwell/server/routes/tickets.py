"""Tickets."""

from typing import Annotated

from fastapi import Path, Query
from pydantic import TypeAdapter

from stepwell.app.relations import Relations
from stepwell.core.durations import iso_time
from stepwell.core.values import as_text
from stepwell.domain.tickets import TicketStatus
from stepwell.domain.triggers import DomainEvent
from stepwell.server.paging import Cursor, Cursors, Limit, Serial
from stepwell.server.related_runs import RELATED_CURSORS, RelatedRunPage, related_page
from stepwell.server.routing import ChosenRuntime, ChosenWorkspace, api_router
from stepwell.server.ticket_models import (
    NewTicket,
    Ticket,
    TicketEdit,
    TicketEnd,
    TicketHistoryEntry,
    TicketHistoryPage,
    TicketPage,
)

router = api_router("tickets")

TicketName = Annotated[str, Path(description="A ticket's id, or its number.", examples=["T-1"])]

_CURSORS = Cursors("tickets", TypeAdapter(str))
_HISTORY_CURSORS: Cursors[int] = Cursors("ticket history", TypeAdapter(Serial))


@router.get("/tickets")
async def list_tickets(
    workspace: ChosenWorkspace,
    status: Annotated[list[TicketStatus] | None, Query()] = None,
    assignee: str | None = None,
    parent: str | None = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> TicketPage:
    """Newest first."""
    rest = await workspace.tickets.newest(
        limit=limit + 1, statuses=status or (), assignee=assignee, parent=parent, before=_CURSORS.read(cursor)
    )
    items, next_cursor = _CURSORS.cut(rest, limit, lambda each: each.id)
    return TicketPage(items=Ticket.each(items), next_cursor=next_cursor)


@router.post("/tickets", status_code=201)
async def create_ticket(workspace: ChosenWorkspace, body: NewTicket) -> Ticket:
    """Answers once the ticket and its events are on disk."""
    return Ticket.of(await workspace.tickets.create(**body.model_dump()))


@router.get("/tickets/{ticket}")
async def get_ticket(workspace: ChosenWorkspace, ticket: TicketName) -> Ticket:
    """To list its parts, filter by `parent`."""
    return Ticket.of(await workspace.tickets.get(ticket))


@router.get("/tickets/{ticket}/history")
async def list_ticket_history(
    runtime: ChosenRuntime, ticket: TicketName, limit: Limit = 50, cursor: Cursor = None
) -> TicketHistoryPage:
    """Its assignments and changes of status, oldest first, as its events tell them."""
    rest = await Relations(runtime).ticket_history(ticket, limit + 1, _HISTORY_CURSORS.read(cursor) or 0)
    items, next_cursor = _HISTORY_CURSORS.cut(rest, limit, lambda each: each.id)
    return TicketHistoryPage(items=[_history_entry(each) for each in items], next_cursor=next_cursor)


@router.get("/tickets/{ticket}/waiting-runs")
async def list_runs_awaiting_ticket(
    runtime: ChosenRuntime, ticket: TicketName, limit: Limit = 50, cursor: Cursor = None
) -> RelatedRunPage:
    """The runs that wait for it to end, newest first."""
    return related_page(await Relations(runtime).runs_awaiting(ticket, limit + 1, RELATED_CURSORS.read(cursor)), limit)


@router.patch("/tickets/{ticket}")
async def edit_ticket(workspace: ChosenWorkspace, ticket: TicketName, body: TicketEdit) -> Ticket:
    """Changes the title, body, assignee or status of a ticket that has not ended."""
    assignee = (body.assignee or "") if "assignee" in body.model_fields_set else None
    return Ticket.of(await workspace.tickets.edit(ticket, **body.model_dump(exclude={"assignee"}), assignee=assignee))


@router.post("/tickets/{ticket}/complete")
async def complete_ticket(workspace: ChosenWorkspace, ticket: TicketName, body: TicketEnd | None = None) -> Ticket:
    """Ends it as done. Runs that waited only for it go on."""
    body = body or TicketEnd()
    return Ticket.of(await workspace.tickets.complete(ticket, body.result, cause=body.cause))


@router.post("/tickets/{ticket}/fail")
async def fail_ticket(workspace: ChosenWorkspace, ticket: TicketName, body: TicketEnd | None = None) -> Ticket:
    """Ends it as failed. The result says what went wrong."""
    body = body or TicketEnd()
    return Ticket.of(await workspace.tickets.fail(ticket, body.result, cause=body.cause))


@router.post("/tickets/{ticket}/cancel")
async def cancel_ticket(workspace: ChosenWorkspace, ticket: TicketName, body: TicketEnd | None = None) -> Ticket:
    """Ends it as cancelled."""
    body = body or TicketEnd()
    return Ticket.of(await workspace.tickets.cancel(ticket, body.result, cause=body.cause))


def _history_entry(event: DomainEvent) -> TicketHistoryEntry:
    """Anyone may publish an event, with any payload."""
    said = {name: as_text(value) for name in ("status", "assignee") if (value := event.payload.get(name)) is not None}
    return TicketHistoryEntry.model_validate(
        {"at": iso_time(event.published_at), "status": None, "assignee": None} | said
    )
