"""The ticket port. Every change to a ticket passes through here, where it is checked and masked."""

from collections.abc import Sequence

from stepwell.app.addresses import public_url
from stepwell.app.runtime import Runtime
from stepwell.core.errors import StepwellError
from stepwell.core.records import RunRecord
from stepwell.core.values import Json, as_text, storable, well_formed
from stepwell.domain.shell import RUN_VARIABLE
from stepwell.domain.ticket_changes import Occasion, TicketChange, no_such_ticket
from stepwell.domain.tickets import (
    LONGEST_RESULT,
    EndedTicket,
    Ticket,
    TicketDraft,
    TicketOutcome,
    TicketStatus,
    ticket_id,
    ticket_number,
)

_MOST_CHARACTERS = {"title": 1000, "body": 1_000_000, "result": LONGEST_RESULT, "assignee": 200, "idempotency key": 200}


class Ticketing:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def get(self, ticket: str) -> Ticket:
        number = self.number_of(ticket)
        return await self._runtime.stores.tickets.get(number)

    async def create(self, draft: TicketDraft, *, idempotency_key: str | None, cause: str | None) -> Ticket:
        title, body = self._title(draft.title), self._text("body", draft.body)
        assignee = self._text("assignee", draft.assignee or "").strip() or None
        parent = self.number_of(draft.parent) if draft.parent else None
        key = _checked("idempotency key", idempotency_key) if idempotency_key else None
        clean = TicketDraft(title, body, assignee, draft.parent, draft.status)
        ticket = await self._runtime.stores.tickets.create(clean, parent, key, self.occasion(cause))
        self._runtime.on_news()
        return ticket

    async def edit(self, ticket: str, change: TicketChange, *, cause: str | None) -> Ticket:
        clean = TicketChange(
            title=None if change.title is None else self._title(change.title),
            body=change.body and self._text("body", change.body),
            assignee=change.assignee and self._text("assignee", change.assignee).strip(),
            status=change.status,
        )
        return (await self._change(ticket, clean, cause))[0]

    async def end(self, ticket: str, status: TicketStatus, result: Json, *, cause: str | None) -> EndedTicket:
        ended, woken = await self._change(ticket, TicketChange(status=status, result=self.as_stored(result)), cause)
        # Only a server sets `linger_ms`, and it takes up every run that has a signal.
        is_server = self._runtime.linger_ms is not None
        undriven = () if is_server else tuple(root.id for root in woken if not self._runtime.is_driven(root))
        return EndedTicket(**vars(ended), runs_to_resume=undriven)

    async def watch(self, tickets: Sequence[str], run_id: str, event: str) -> Sequence[str]:
        numbers = [self.number_of(ticket) for ticket in tickets]
        return [ticket_id(number) for number in await self._runtime.stores.tickets.watch(numbers, run_id, event)]

    async def outcomes(self, tickets: Sequence[str]) -> Sequence[TicketOutcome]:
        return await self._runtime.stores.tickets.outcomes([self.number_of(ticket) for ticket in tickets])

    def number_of(self, ticket: str) -> int:
        """Refuses what cannot name a ticket here, before any database is made for it."""
        number = ticket_number(ticket)
        if number is None or not self._runtime.has_database:
            raise no_such_ticket(well_formed(ticket))
        return number

    def as_stored(self, result: Json) -> Json:
        try:
            copy = storable(result, any_size=True)
        except ValueError as error:
            raise StepwellError(f"the ticket's result {error}.") from None
        _check_length("result", as_text(copy))
        return self._runtime.mask.value(copy)[0]

    async def _change(self, ticket: str, change: TicketChange, cause: str | None) -> tuple[Ticket, list[RunRecord]]:
        runtime, number = self._runtime, self.number_of(ticket)
        changed, woken = await runtime.stores.tickets.change(number, change, self.occasion(cause))
        for root in woken:
            if drive := runtime.drive_of(root.id):
                drive.driver.notify_of_signals()
        runtime.on_news()
        return changed, woken

    def occasion(self, cause: str | None) -> Occasion:
        runtime = self._runtime
        cause = well_formed(cause or runtime.environment.get(RUN_VARIABLE, ""))
        return Occasion(runtime.clock.now(), cause or None, f"{public_url(runtime)}/api/v1/tickets")

    def _title(self, text: str) -> str:
        if title := self._text("title", text).strip():
            return title
        raise StepwellError("the ticket's title is empty. Say in a line what is to be done.")

    def _text(self, field: str, text: str) -> str:
        masked: str = self._runtime.mask.value(_checked(field, text))[0]
        return masked


def _checked(field: str, text: str) -> str:
    _check_length(field, text)
    if "\0" in text:
        raise StepwellError(f"the ticket's {field} holds a NUL character, so it is not text. Remove that.")
    return well_formed(text)


def _check_length(field: str, text: str) -> None:
    if len(text) > (most := _MOST_CHARACTERS[field]):
        raise StepwellError(f"the ticket's {field} is longer than the limit of {most:,} characters. Shorten it.")
