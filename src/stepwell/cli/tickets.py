"""`stepwell tickets`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from stepwell import StepwellError
from stepwell.cli.command import Command, Invocation
from stepwell.cli.output import indented, local_time, one_line, table, tell
from stepwell.cli.reports import labelled
from stepwell.domain.tickets import EndedTicket, Ticket, TicketStatus

_UNENDED = ", ".join(status for status in TicketStatus if not status.has_ended)
_MOST_PARTS_SHOWN = 50

TicketArgument = Annotated[str, typer.Argument(metavar="TICKET", help="A ticket's id, such as T-12, or its number.")]
ResultOption = Annotated[
    str | None, typer.Option("--result", metavar="TEXT", help="What steps that await the ticket get.")
]


async def list_tickets(
    invocation: Invocation,
    statuses: Annotated[
        list[str] | None,
        typer.Option("--status", metavar="STATUS", help=f"Only these: {', '.join(TicketStatus)}. May be repeated."),
    ] = None,
    assignee: Annotated[str | None, typer.Option(metavar="NAME", help="Only those assigned to this name.")] = None,
    parent: Annotated[str | None, typer.Option(metavar="TICKET", help="Only the parts of this ticket.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=2**31, metavar="N", help="At most this many.")] = 50,
) -> None:
    """List tickets, newest first."""
    tickets = invocation.workspace.tickets
    found = await tickets.newest(limit=limit, statuses=statuses or (), assignee=assignee, parent=parent)
    invocation.answer(lambda: [each.to_json() for each in found], lambda: _listing(found) if found else "No tickets.")


async def create(
    invocation: Invocation,
    title: Annotated[str, typer.Argument(metavar="TITLE", help="What is to be done, in a line.")],
    body: Annotated[str, typer.Option(metavar="TEXT", help="The details.")] = "",
    assignee: Annotated[str | None, typer.Option(metavar="NAME", help="A person or an agent.")] = None,
    parent: Annotated[str | None, typer.Option(metavar="TICKET", help="The ticket that this is a part of.")] = None,
    status: Annotated[str, typer.Option("--status", metavar="STATUS", help=f"One of: {_UNENDED}.")] = "open",
    idempotency_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="A key that has been used gives its ticket, and makes none.")
    ] = None,
) -> None:
    """Create a ticket, and print its id."""
    ticket = await invocation.workspace.tickets.create(
        title, body=body, assignee=assignee, parent=parent, status=status, idempotency_key=idempotency_key
    )
    invocation.answer(ticket.to_json, lambda: ticket.id)


async def show(invocation: Invocation, ticket: TicketArgument) -> None:
    """Show a ticket, with its body, result and parts."""
    found = await invocation.workspace.tickets.get(ticket)
    parts = await invocation.workspace.tickets.newest(parent=found.id, limit=_MOST_PARTS_SHOWN + 1)
    invocation.answer(found.to_json, lambda: _details(found, parts))


async def assign(
    invocation: Invocation,
    ticket: TicketArgument,
    assignee: Annotated[str, typer.Argument(metavar="NAME", help='A person or an agent, or "" for nobody.')],
) -> None:
    """Assign a ticket. That starts nothing by itself."""
    _changed(invocation, await invocation.workspace.tickets.assign(ticket, assignee))


async def edit(
    invocation: Invocation,
    ticket: TicketArgument,
    status: Annotated[str | None, typer.Option("--status", metavar="STATUS", help=f"One of: {_UNENDED}.")] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="A new title.")] = None,
    body: Annotated[str | None, typer.Option(metavar="TEXT", help="A new body.")] = None,
) -> None:
    """Change a ticket's status, title or body."""
    if status is None and title is None and body is None:
        raise StepwellError("there is nothing to change. Give --status, --title or --body.")
    _changed(invocation, await invocation.workspace.tickets.edit(ticket, title=title, body=body, status=status))


async def complete(invocation: Invocation, ticket: TicketArgument, result: ResultOption = None) -> None:
    """End a ticket as done."""
    _ended(invocation, await invocation.workspace.tickets.complete(ticket, result))


async def fail(invocation: Invocation, ticket: TicketArgument, result: ResultOption = None) -> None:
    """End a ticket as failed."""
    _ended(invocation, await invocation.workspace.tickets.fail(ticket, result))


async def cancel(invocation: Invocation, ticket: TicketArgument, result: ResultOption = None) -> None:
    """End a ticket as cancelled."""
    _ended(invocation, await invocation.workspace.tickets.cancel(ticket, result))


def _changed(invocation: Invocation, ticket: Ticket) -> None:
    assigned = f", assigned to {one_line(ticket.assignee)}" if ticket.assignee else ""
    invocation.answer(ticket.to_json, lambda: f"ticket {ticket.id} is {ticket.status}{assigned}")


def _ended(invocation: Invocation, ticket: EndedTicket) -> None:
    invocation.answer(ticket.to_json, lambda: f"ticket {ticket.id} is {ticket.status}")
    for run_id in ticket.runs_to_resume:
        tell(f"A run waited for it. Unless a server or a worker is up, continue it with: stepwell resume {run_id}")


def _listing(tickets: Sequence[Ticket]) -> str:
    rows = [
        (each.id, each.status.value, one_line(each.assignee or "", 30), each.parent or "", one_line(each.title, 70))
        for each in tickets
    ]
    return table([("TICKET", "STATUS", "ASSIGNEE", "PARENT", "TITLE"), *rows])


def _details(ticket: Ticket, parts: Sequence[Ticket]) -> str:
    facts = {
        "status": ticket.status.value,
        "assignee": ticket.assignee,
        "parent": ticket.parent,
        "origin": f"{ticket.origin}, run {ticket.run_id}" if ticket.run_id else ticket.origin,
        "created": local_time(ticket.created_at),
        "updated": local_time(ticket.updated_at),
    }
    lines = [f"{ticket.id}  {one_line(ticket.title, 1000)}"]
    lines += [f"{name}: {one_line(fact, 250)}" for name, fact in facts.items() if fact]
    if ticket.body:
        lines.append(labelled("body", ticket.body))
    if ticket.result is not None:
        lines.append(labelled("result", ticket.result))
    if parts:
        lines += ["parts:", indented(_listing(parts[:_MOST_PARTS_SHOWN]))]
    if len(parts) > _MOST_PARTS_SHOWN:
        lines.append(f"  For more: stepwell tickets --parent {ticket.id} --limit N")
    return "\n".join(lines)


COMMANDS: dict[str, Command] = {
    "list": list_tickets,
    "create": create,
    "show": show,
    "assign": assign,
    "edit": edit,
    "complete": complete,
    "fail": fail,
    "cancel": cancel,
}
