"""Takes a run's turns: reads what has happened, advances its tree, stores that, and says what to start."""

from collections import OrderedDict
from collections.abc import Collection

from stepwell.cluster.layout import Layout
from stepwell.cluster.messages import Offer, Turn, TurnRequest
from stepwell.cluster.ports import Call, Places, Sight, Tie, TurnStore
from stepwell.cluster.stint import Stint
from stepwell.core.records import HANDED_OVER, is_on_temporal
from stepwell.engine.ports import OwnershipLostError
from stepwell.engine.services import Services

_MOST_KEPT = 256


class Turns:
    """Any worker can take any turn. One that took the last turn still has the tree, and reads only what is new."""

    def __init__(self, services: Services, store: TurnStore, layout: Layout, places: Places | None) -> None:
        self._services = services
        self._store = store
        self._layout = layout
        self._places = places
        self._kept: OrderedDict[str, Stint] = OrderedDict()
        self.announcing: Stint | None = None
        """Whose commit the listeners are being told of."""

    async def take(self, request: TurnRequest) -> Turn:
        # A turn that fails must not leave a tree that is ahead of the database.
        stint = self._kept.pop(request.run_id, None)
        if request.failed:
            await self._store.give_up_on(request.failed)
        while True:
            sight = await self._store.look(request.run_id, request.pending)
            if sight is None or sight.run.status.has_ended or self._is_embedded(sight):
                return self._turn(request, (), None, has_ended=True)
            if stint is None or stint.owner != sight.run.owner:
                if self._is_at_rest(sight):
                    return self._turn(request, (), sight.run.wake_at, is_let_go=True)
                stint = await self._take_over(sight)
            elif turn := await self._play(stint, sight, request):
                return turn

    async def _play(self, stint: Stint, sight: Sight, request: TurnRequest) -> Turn | None:
        """`None` if there is more to read at once."""
        changes = await stint.advance(sight, request.pending, request.gone_hosts)
        if request.may_move and (host := await stint.placing.host_that_had_to_look(request.gone_hosts)):
            return Turn(move_to=self._layout.host(host), max_history_events=self._layout.limits.max_history_events)
        tree, let_go = stint.tree, stint.may_be_let_go()
        commit, news = tree.take_commit(stint.owner, let_go=let_go)
        was_let_go = bool(news or changes or let_go) and await self._store.commit(commit, changes)
        self.announcing = stint
        self._services.announce(news)
        self.announcing = None
        if changes.abandoned or let_go != was_let_go:
            return None
        if not was_let_go:
            self._kept[request.run_id] = stint
            if len(self._kept) > _MOST_KEPT:
                self._kept.popitem(last=False)
        has_ended = tree.root.machine.run.status.has_ended
        return self._turn(request, stint.calls.values(), tree.next_wake(), is_let_go=was_let_go, has_ended=has_ended)

    async def _take_over(self, sight: Sight) -> Stint:
        """Under a new name, which refuses the commits of whichever worker had the tree before."""
        services = self._services
        owner = HANDED_OVER + services.ids.new_run_id()
        if not await services.store.claim(sight.run, owner):
            raise OwnershipLostError(f"Run {sight.run.id} changed hands as its turn began. The turn is taken again.")
        stored, signals = await services.store.load(sight.run.id), await services.store.signals(sight.run.id, 0)
        return Stint(services, self._places, owner, stored, signals)

    def _is_embedded(self, sight: Sight) -> bool:
        return sight.run.owner is not None and not is_on_temporal(sight.run.owner)

    def _is_at_rest(self, sight: Sight) -> bool:
        run = sight.run
        is_due = run.wake_at is not None and run.wake_at <= self._services.clock.now()
        return run.owner is None and not is_due and not sight.signals

    def _turn(
        self,
        request: TurnRequest,
        calls: Collection[Call],
        wake_at: int | None,
        *,
        is_let_go: bool = True,
        has_ended: bool = False,
    ) -> Turn:
        pending, standing, limits = set(request.pending), {call.id for call in calls}, self._layout.limits
        return Turn(
            [self._offer(call, request) for call in calls if request.wants_offers and call.id not in pending],
            [call_id for call_id in request.pending if call_id not in standing],
            None if wake_at is None else max(0, wake_at - self._services.clock.now()),
            is_let_go,
            has_ended,
            heartbeat_timeout_ms=limits.heartbeat_timeout_ms,
            max_history_events=limits.max_history_events,
        )

    def _offer(self, call: Call, request: TurnRequest) -> Offer:
        host = None if call.host in request.gone_hosts else call.host
        is_needed = call.tie not in (Tie.SCRIPTS, Tie.FIRST_FILES)
        where = None if host is None else self._layout.host(host, is_needed=is_needed)
        return Offer(call.id, self._layout.steps_queue(call.queue, host), where)
