"""A run's tree in one worker, for as long as that takes its turns. Its bodies are calls, which run anywhere."""

from collections.abc import Collection, Sequence

from stepwell.cluster.placing import Placing
from stepwell.cluster.ports import Call, CallChanges, Ending, Places, Sight, Stop, Tie
from stepwell.core import explanations
from stepwell.core.concurrency import Line
from stepwell.core.ledger import Ledger
from stepwell.core.records import Signal, StepKey, StepRecord
from stepwell.core.results import ResultKind, StepResult
from stepwell.core.statuses import Status
from stepwell.engine.ports import Queues, StoredRun
from stepwell.engine.services import Services
from stepwell.engine.tree import LiveRun, RunTree

WINDOW = 256
"""The most calls of one root run at a time. Temporal advises under 500 pending activities."""


class Stint:
    def __init__(
        self, services: Services, places: Places | None, owner: str, stored: Sequence[StoredRun], signals: list[Signal]
    ) -> None:
        root, *children = stored
        self.owner = owner
        self.placing = Placing(services, places, root.run.id)
        self.tree = RunTree(self.placing.services, root.graph, Ledger(root.run, root.records), children)
        self.calls: dict[str, Call] = {}
        self._services = services
        self._first_signals = signals
        self._has_begun = False

    async def advance(self, sight: Sight, pending: Collection[str], gone_hosts: Collection[str]) -> CallChanges:
        tree, changes = self.tree, CallChanges()
        self.calls = {call.id: call for call in sight.calls}
        await self.placing.prepare(gone_hosts)
        if not self._has_begun and not await self._begin(sight):
            return changes
        now = self._services.clock.now()
        self._deliver_unread(sight, now)
        going = set(pending)
        for call in sight.calls:
            if call.ending is not None and (call.id not in going or call.worker is None):
                self._take_ending(self.calls.pop(call.id), now)
                changes.removed.append(call.id)
        tree.tick(tree.due(now), now)
        room = iter(range(WINDOW - len(self.calls)))
        for live, record in tree.advance(now, lambda: next(room, None) is not None):
            call = await self._new_call(live, record)
            self.calls[call.id] = call
            changes.added.append(call)
        self._note_stops(changes, going, gone_hosts)
        return changes

    def may_be_let_go(self) -> bool:
        return not self._has_begun or (not self.calls and self.tree.may_be_let_go(self._services.clock.now()))

    async def _begin(self, sight: Sight) -> bool:
        """False for a run that is queued under its template's `concurrency`."""
        tree, store, now = self.tree, self._services.store, self._services.clock.now()
        run, definition = tree.root.machine.run, tree.root.machine.graph.definition
        known, self._first_signals = self._first_signals, []
        if run.status is Status.PENDING and definition.concurrency is not None and isinstance(store, Queues):
            tree.deliver(known, now)
            known = []
            self._deliver_unread(sight, now)
            if tree.stays_queued(await store.why_queued(run.id, Line.of(definition, run.payload)), now):
                return False
        going: dict[str, set[StepKey]] = {}
        for call in sight.calls:
            going.setdefault(call.run_id, set()).add(call.key)
        tree.begin(known, now, going or None)
        self._has_begun = True
        return True

    def _deliver_unread(self, sight: Sight, now: int) -> None:
        read = self.tree.root.machine.run.signals_read
        self.tree.deliver([signal for signal in sight.signals if signal.number > read], now)

    def _take_ending(self, call: Call, now: int) -> None:
        live = self.tree.live[call.run_id]
        machine, result = self.tree.touch(live), call.result
        record = machine.ledger.records[call.key]
        assert record.attempt is not None
        if call.claimed_at is not None and record.suspension is None:
            record.attempt.started_at = call.claimed_at
            record.started_at = call.claimed_at if call.attempt == 1 else record.started_at
        if call.ending is Ending.STRANDED:
            result = StepResult.failed(explanations.host_is_gone(str(call.host)), retry=False)
        elif call.ending is Ending.OVERDUE:
            machine.note_overdue(record)
        elif result is None or (result.kind is ResultKind.STOPPED and not call.stop):
            machine.lose(record, now, has_begun=call.worker is not None)
            return
        assert result is not None
        self.tree.finish(live, record, result, now)
        if record.status is Status.FAILED and call.worker is not None and call.host is not None:
            record.reason = explanations.ran_on(call.host)
        elif record in machine.calls:
            machine.timers.time_out(machine.step_of(record), record, record.attempt.started_at)

    async def _new_call(self, live: LiveRun, record: StepRecord) -> Call:
        machine = live.machine
        # The time counts from when a worker begins, so it is that worker who keeps it.
        machine.timers.clear(record)
        queue, host, tie = await self.placing.place(live, record)
        record.reason = explanations.awaits_worker(queue, host)
        return Call(
            self._services.ids.new_run_id(),
            machine.run.root_id,
            machine.run.id,
            record.key,
            record.attempts,
            machine.is_idempotent(record),
            queue,
            host,
            tie,
            machine.timers.wakeups(record.suspension.events) if record.suspension else None,
        )

    def _note_stops(self, changes: CallChanges, going: Collection[str], gone_hosts: Collection[str]) -> None:
        stops = {record: Stop.FORCED if force else Stop.ASKED for record, force in self.tree.stops}
        self.tree.stops.clear()
        for call in self.calls.values():
            machine = self.tree.live[call.run_id].machine
            if (stop := stops.get(machine.ledger.records[call.key], Stop.NO)) > call.stop:
                changes.stops[call.id] = stop
            if call.worker is None and machine.run.outcome is not None:
                changes.abandoned[call.id] = Ending.WITHDRAWN
            elif call.worker is None and call.tie is Tie.FILES and call.host in gone_hosts and call.id not in going:
                changes.abandoned[call.id] = Ending.STRANDED
