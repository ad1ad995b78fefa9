"""The use cases for tickets."""

from collections.abc import Collection

from stepwell.app.runtime import Runtime
from stepwell.app.ticketing import Ticketing
from stepwell.core.errors import ConflictError, StepwellError, shortened, suggestion
from stepwell.core.values import Json, well_formed
from stepwell.domain.ticket_changes import TicketChange
from stepwell.domain.tickets import EndedTicket, Ticket, TicketDraft, TicketStatus


class Tickets:
    """`workspace.tickets`. Wherever a ticket is named, `T-12` or `12` will do.

    From within a step, give its run's id as `cause`, so that runs which keep starting each other are stopped.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._ticketing = Ticketing(runtime)

    async def create(
        self,
        title: str,
        *,
        body: str = "",
        assignee: str | None = None,
        parent: str | None = None,
        status: TicketStatus | str = TicketStatus.OPEN,
        idempotency_key: str | None = None,
        cause: str | None = None,
    ) -> Ticket:
        """A key that has been used makes nothing, and gives the ticket that it made before."""
        draft = TicketDraft(title, body, assignee, parent, _unended(status))
        return await self._ticketing.create(draft, idempotency_key=idempotency_key, cause=cause)

    async def get(self, ticket: str) -> Ticket:
        return await self._ticketing.get(ticket)

    async def newest(
        self,
        *,
        limit: int = 50,
        statuses: Collection[TicketStatus | str] = (),
        assignee: str | None = None,
        parent: str | None = None,
        before: str | None = None,
    ) -> list[Ticket]:
        """Newest first. `before` is a ticket's id."""
        wanted, number_of = [_status(status) for status in statuses], self._ticketing.number_of
        if parent is not None:
            await self.get(parent)
        if not self._runtime.has_database:
            return []
        return await self._runtime.stores.tickets.newest(
            limit=limit,
            before=None if before is None else number_of(before),
            statuses=wanted,
            assignee=assignee and well_formed(assignee).strip(),
            parent=None if parent is None else number_of(parent),
        )

    async def edit(
        self,
        ticket: str,
        *,
        title: str | None = None,
        body: str | None = None,
        assignee: str | None = None,
        status: TicketStatus | str | None = None,
        cause: str | None = None,
    ) -> Ticket:
        """Changes what is given, all at once. An empty `assignee` means nobody."""
        change = TicketChange(title, body, assignee, None if status is None else _unended(status))
        return await self._ticketing.edit(ticket, change, cause=cause)

    async def assign(self, ticket: str, assignee: str | None, *, cause: str | None = None) -> Ticket:
        """`None` means nobody. This starts nothing, unless a trigger listens for `TicketAssigned`."""
        return await self.edit(ticket, assignee=assignee or "", cause=cause)

    async def complete(self, ticket: str, result: Json = None, *, cause: str | None = None) -> EndedTicket:
        """Ends it as done, and wakes the runs that waited only for it."""
        return await self._end(ticket, TicketStatus.DONE, result, cause)

    async def fail(self, ticket: str, result: Json = None, *, cause: str | None = None) -> EndedTicket:
        """As `complete`. The result says what went wrong."""
        return await self._end(ticket, TicketStatus.FAILED, result, cause)

    async def cancel(self, ticket: str, result: Json = None, *, cause: str | None = None) -> EndedTicket:
        """As `complete`, for work that is no longer wanted."""
        return await self._end(ticket, TicketStatus.CANCELLED, result, cause)

    async def _end(self, ticket: str, status: TicketStatus, result: Json, cause: str | None) -> EndedTicket:
        ended = await self._ticketing.end(ticket, status, result, cause=cause)
        if result is not None and ended.result != self._ticketing.as_stored(result):
            raise ConflictError(
                f"ticket {ended.id} has ended as {status} with another result, which stands. "
                f"See it with: stepwell tickets show {ended.id}"
            )
        return ended


def _status(name: str) -> TicketStatus:
    try:
        return TicketStatus(name)
    except ValueError:
        fix = suggestion(name, TicketStatus, f"They are {', '.join(TicketStatus)}.")
        raise StepwellError(f'"{shortened(name)}" is not a status of a ticket. {fix}') from None


def _unended(name: str) -> TicketStatus:
    if (status := _status(name)).has_ended:
        raise StepwellError(f'"{status}" is an end, so it cannot be set. Use complete, fail or cancel.')
    return status
