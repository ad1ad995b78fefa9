"""What the routes for tickets take and answer."""

from typing import Literal

from pydantic import Field

from stepwell.core.values import Json
from stepwell.domain.tickets import TicketStatus
from stepwell.server.answers import Answer, Page, Time
from stepwell.server.requests import Caused

_Unended = Literal["backlog", "open", "inProgress", "inReview", "blocked"]


class NewTicket(Caused):
    title: str = Field(examples=["Renew the certificate"])
    body: str = ""
    assignee: str | None = None
    parent: str | None = None
    status: _Unended = "open"
    idempotency_key: str | None = None
    """A key that has been used makes nothing, and gives the ticket that it made before."""


class TicketEdit(Caused):
    """What is left out stays as it is."""

    title: str | None = None
    body: str | None = None
    assignee: str | None = None
    """Null means nobody."""
    status: _Unended | None = None


class TicketEnd(Caused):
    result: Json = None
    """What steps that await the ticket get."""


class Ticket(Answer):
    id: str
    title: str
    body: str
    status: TicketStatus
    assignee: str | None
    parent: str | None
    origin: str
    """`pipeline` if it was made from within a run, else `manual`."""
    run_id: str | None
    """The run that made it, which may since have been pruned."""
    result: Json
    created_at: Time
    updated_at: Time


class TicketPage(Page):
    items: list[Ticket]


class TicketHistoryEntry(Answer):
    """Either the status changed, or the ticket was assigned."""

    at: Time
    status: str | None
    assignee: str | None


class TicketHistoryPage(Page):
    items: list[TicketHistoryEntry]
