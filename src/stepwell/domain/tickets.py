"""Tickets, the changes that they allow, and the port through which bodies reach them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Protocol

from stepwell.core.durations import iso_time
from stepwell.core.values import Json

LONGEST_RESULT = 1_000_000

_ID = re.compile(r"(?:[Tt]-?)?([0-9]{1,15})")


class TicketStatus(StrEnum):
    """Where a ticket stands. The last three are ends."""

    BACKLOG = "backlog"
    OPEN = "open"
    IN_PROGRESS = "inProgress"
    IN_REVIEW = "inReview"
    BLOCKED = "blocked"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def has_ended(self) -> bool:
        return not TICKET_TRANSITIONS[self]


_ANY = frozenset(TicketStatus)

# Waiting steps rely on the empty rows: a run is told only once that its tickets have ended.
TICKET_TRANSITIONS: dict[TicketStatus, frozenset[TicketStatus]] = {
    TicketStatus.BACKLOG: _ANY,
    TicketStatus.OPEN: _ANY,
    TicketStatus.IN_PROGRESS: _ANY,
    TicketStatus.IN_REVIEW: _ANY,
    TicketStatus.BLOCKED: _ANY,
    TicketStatus.DONE: frozenset(),
    TicketStatus.FAILED: frozenset(),
    TicketStatus.CANCELLED: frozenset(),
}


def ticket_id(number: int) -> str:
    return f"T-{number}"


def ticket_number(name: str) -> int | None:
    """Reads `T-12`, `t12` and `12`."""
    match = _ID.fullmatch(name.strip())
    return int(match[1]) if match else None


@dataclass(frozen=True)
class Ticket:
    """A piece of work, for a person or a pipeline."""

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
    created_at: datetime
    updated_at: datetime

    def to_json(self) -> dict[str, Json]:
        return {
            "id": self.id,
            "title": self.title,
            "body": self.body,
            "status": self.status.value,
            "assignee": self.assignee,
            "parent": self.parent,
            "origin": self.origin,
            "runId": self.run_id,
            "result": self.result,
            "createdAt": iso_time(self.created_at),
            "updatedAt": iso_time(self.updated_at),
        }


@dataclass(frozen=True)
class EndedTicket(Ticket):
    """What ending a ticket gives."""

    runs_to_resume: tuple[str, ...]
    """Runs that this has woken and that no process drives. They go on under a server, or at `resume`."""

    def to_json(self) -> dict[str, Json]:
        return super().to_json() | {"runsToResume": list(self.runs_to_resume)}


@dataclass(frozen=True)
class TicketDraft:
    title: str
    body: str = ""
    assignee: str | None = None
    parent: str | None = None
    status: TicketStatus = TicketStatus.OPEN


class TicketOutcome(NamedTuple):
    id: str
    status: TicketStatus
    result: Json


class TicketPort(Protocol):
    """`cause` is the run from within which a change comes. An unknown id raises `NotFoundError`."""

    async def get(self, ticket: str) -> Ticket: ...

    async def create(self, draft: TicketDraft, *, idempotency_key: str | None, cause: str | None) -> Ticket:
        """A key that has been used gives the ticket that it made."""

    async def end(self, ticket: str, status: TicketStatus, result: Json, *, cause: str | None) -> EndedTicket:
        """One that has that status already keeps its result. One that ended otherwise raises `ConflictError`."""

    async def watch(self, tickets: Sequence[str], run_id: str, event: str) -> Sequence[str]:
        """Gives those that have not ended. If there are any, the end of the last wakes the run with `event`."""

    async def outcomes(self, tickets: Sequence[str]) -> Sequence[TicketOutcome]:
        """In the order given."""
