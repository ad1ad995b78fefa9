"""What surrounds a ticket or a space: the runs that have to do with it, and its past."""

from stepwell.app.runtime import Runtime
from stepwell.app.spaces import Spaces
from stepwell.app.ticketing import Ticketing
from stepwell.app.tickets import Tickets
from stepwell.core.records import RunRecord
from stepwell.domain.spaces import Message
from stepwell.domain.triggers import DomainEvent


class Relations:
    """Runs come newest first, and `before` is one's time and id."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def runs_in_space(self, space: str, limit: int, before: tuple[int, str] | None) -> list[RunRecord]:
        found = await Spaces(self._runtime).get(space)
        return await self._runtime.stores.related_runs.in_space(found.id, limit, before)

    async def newest_messages(self, space: str, limit: int, after: int, before: int | None) -> list[Message]:
        """Between two positions."""
        found = await Spaces(self._runtime).get(space)
        return await self._runtime.stores.spaces.messages.newest(found.id, after, before, limit)

    async def runs_awaiting(self, ticket: str, limit: int, before: tuple[int, str] | None) -> list[RunRecord]:
        found = await Tickets(self._runtime).get(ticket)
        number = Ticketing(self._runtime).number_of(found.id)
        return await self._runtime.stores.related_runs.awaiting(number, limit, before)

    async def ticket_history(self, ticket: str, limit: int, after: int) -> list[DomainEvent]:
        """Its assignments and changes of status, oldest first. `after` is an event's id."""
        found = await Tickets(self._runtime).get(ticket)
        return await self._runtime.stores.events.of_ticket(found, limit=limit, after=after)
