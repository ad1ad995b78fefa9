"""A root run and the child runs below it, advanced together and with no waiting."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter

from stepwell.core import limits
from stepwell.core.definition import StepKind
from stepwell.core.errors import StepError
from stepwell.core.graph import FINALLY, Graph
from stepwell.core.ledger import Changes, Ledger
from stepwell.core.machine import RunMachine
from stepwell.core.outputs import checked, storable_message
from stepwell.core.records import RunRecord, Signal, StepKey, StepRecord
from stepwell.core.results import ChildCall, ResultKind, StepResult
from stepwell.core.statuses import Gravity, Status
from stepwell.core.usage import Charge
from stepwell.engine.body_call import STOPPED
from stepwell.engine.ports import Commit, StoredRun
from stepwell.engine.services import Services
from stepwell.engine.surroundings import RunScene


@dataclass(eq=False)
class LiveRun:
    machine: RunMachine
    scene: RunScene
    caller: "tuple[LiveRun, StepRecord] | None"
    depth: int
    children: "dict[StepRecord, LiveRun]" = field(default_factory=dict)


class RunTree:
    """Work is in proportion to the runs that something has touched, not to the tree."""

    def __init__(self, services: Services, graph: Graph, ledger: Ledger, children: Iterable[StoredRun] = ()) -> None:
        self.live: dict[str, LiveRun] = {}
        self.changed: dict[LiveRun, None] = {}
        """Runs whose ledger or timers the driver has yet to look at."""
        self.stops: list[tuple[StepRecord, bool]] = []
        """Bodies to stop, and whether by force."""
        self.is_paused = self._is_pause_forced = False
        self._services = services
        self._touched: dict[LiveRun, None] = {}
        self._dormant = {stored.run.id: (stored.graph, Ledger(stored.run, stored.records)) for stored in children}
        self._wakeups: dict[str, list[Signal]] = {}
        self._wanting_slots: dict[LiveRun, None] = {}
        self.root = self._add(graph, ledger, None)

    def begin(self, signals: Iterable[Signal], now: int, going: Mapping[str, Container[StepKey]] | None = None) -> None:
        """`going` is by run, and as in `RunMachine.begin`. What is due waits for the first `tick`."""
        unvisited = [self.root]
        while unvisited:
            parent = unvisited.pop()
            for record in parent.machine.ledger.records.values():
                child = self._dormant.get(record.child_run_id or "")
                if child is not None and not child[1].run.status.has_ended:
                    unvisited.append(self._add(*self._dormant.pop(child[1].run.id), (parent, record)))
        self.deliver(signals, now)
        for run_id, live in self.live.items():
            live.machine.begin(now, None if going is None else going.get(run_id, ()))

    def due(self, now: int) -> list[LiveRun]:
        return [live for live in self.live.values() if (at := live.machine.timers.next_at()) is not None and at <= now]

    def tick(self, runs: Iterable[LiveRun], now: int) -> None:
        for live in runs:
            self.touch(live).tick(now)

    def stays_queued(self, reason: str | None, now: int) -> bool:
        """Before `begin`. A run that is cancelled here has begun nothing, so it ends without its `finally`."""
        machine = self.root.machine
        if machine.run.outcome is not None:
            machine.ledger.move_run(Status.CANCELLED, now)
        elif reason is None:
            return False
        machine.run.reason = reason if machine.run.outcome is None else None
        machine.run.wake_at = None
        machine.ledger.note_run_change()
        self.changed[self.root] = None
        return True

    def deliver(self, signals: Iterable[Signal], now: int) -> None:
        root = self.root.machine
        for signal in signals:
            live = self.live.get(signal.run_id)
            if signal.kind == "wake":
                # Another process's clock may be ahead.
                signal = replace(signal, sent_at=min(signal.sent_at, now))
                self._wakeups.setdefault(signal.run_id, []).append(signal)
                if live is not None:
                    self.touch(live).timers.deliver(signal)
            elif live is not None and signal.kind != "turn" and signal.number > root.run.signals_read:
                if signal.payload is not None:
                    live.machine.ledger.warn(signal.payload)
                self.touch(live).stop(Status.CANCELLED, force=signal.kind == "force")
            if signal.number > root.run.signals_read:
                root.run.signals_read = signal.number
                self.touch(self.root).ledger.note_run_change()

    def touch(self, live: LiveRun) -> RunMachine:
        self._touched[live] = None
        return live.machine

    def pause(self, *, force: bool) -> None:
        self.is_paused, self._is_pause_forced = True, force or self._is_pause_forced
        for live in self.live.values():
            self.touch(live).pause(force=force)

    def report(self, live: LiveRun, record: StepRecord, news: Charge | str, now: int) -> None:
        """Spend and warnings count toward every run above, too."""
        if isinstance(news, Charge):
            live.machine.ledger.note_charge(replace(news, at=now))
        place: tuple[LiveRun, StepRecord] | None = (live, record)
        while place is not None:
            ledger = self.touch(place[0]).ledger
            if isinstance(news, str):
                ledger.warn(news)
            else:
                ledger.add_usage(place[1], news.usage)
            place = place[0].caller

    def finish(
        self, live: LiveRun, record: StepRecord, result: StepResult, now: int, gravity: Gravity = Gravity.ORDINARY
    ) -> None:
        machine = self.touch(live)
        if result.call is not None:
            if live.depth < limits.CALL_DEPTH:
                self._call(live, record, result.call, now)
                return
            too_deep = f"pipelines are nested deeper than the limit of {limits.CALL_DEPTH}. End the recursion sooner."
            result, gravity = StepResult.failed(too_deep), Gravity.NO_RETRY
        index = record.key[1]
        step = machine.step_of(record)
        if index is not None and step.repeat is None and result.kind not in (ResultKind.OK, ResultKind.TERMINAL):
            item = self._services.mask.value(live.scene.items(step)[index])[0]
            result = replace(result, details={**result.details, "item": item})
        machine.finish(record, result, now, gravity)

    def advance(self, now: int, acquire_slot: Callable[[], bool]) -> list[tuple[LiveRun, StepRecord]]:
        """Takes every step that follows from what has happened, and gives the bodies to start."""
        starts: list[tuple[LiveRun, StepRecord]] = []
        while True:
            while self._touched:
                live, _ = self._touched.popitem()
                if live.machine.run.id in self.live:
                    self._settle(live, now)
            starts += self._take(now, acquire_slot)
            if not self._touched:
                return starts

    @property
    def wants_slot(self) -> bool:
        return any(live.machine.wants_slot for live in self._wanting_slots)

    def next_wake(self) -> int | None:
        machines = [] if self.root.machine.run.status.has_ended else [live.machine for live in self.live.values()]
        return min((at for each in machines if (at := each.timers.next_at()) is not None), default=None)

    def may_be_let_go(self, now: int) -> bool:
        """While no body runs. Notes in the run when it will next need a process."""
        if self.wants_slot:
            return False
        run, wake_at = self.root.machine.run, self.next_wake()
        if self.is_paused and run.status is Status.RUNNING:
            wake_at = now
        if wake_at != run.wake_at:
            run.wake_at = wake_at
            self.root.machine.ledger.note_run_change()
            self.changed[self.root] = None
        if self.is_paused or wake_at is None:
            return True
        linger = self._services.settings.linger_ms
        is_soon = linger is None or wake_at - now <= linger
        timers = (live.machine.timers for live in self.live.values())
        return wake_at > now and not any(each.backing_off or (each.sleeping and is_soon) for each in timers)

    def take_commit(self, owner: str, *, let_go: bool) -> tuple[Commit, list[tuple[Graph, Changes]]]:
        """What has changed, for the store and for the listeners. Callers come before their children."""
        machines = [live.machine for live in sorted(self.changed, key=attrgetter("depth"))]
        self.changed.clear()
        news = [(machine.graph, changes) for machine in machines if (changes := machine.ledger.take_changes())]
        root = self.root.machine
        graphs = [graph for graph, changes in news if changes.is_new]
        return Commit(root.run, owner, [changes for _, changes in news], graphs, let_go, root.graph.limited), news

    def _take(self, now: int, acquire_slot: Callable[[], bool]) -> Iterator[tuple[LiveRun, StepRecord]]:
        while self._wanting_slots:
            live = next(iter(self._wanting_slots))
            is_wanted = live.machine.wants_slot
            if is_wanted and not acquire_slot():
                return
            del self._wanting_slots[live]
            if is_wanted:
                self.changed[live] = self._wanting_slots[live] = None
                yield live, live.machine.take(now)

    def _settle(self, live: LiveRun, now: int) -> None:
        machine = live.machine
        self.changed[live] = None
        while machine.decided or machine.rounds_ended:
            (self._judge_round if machine.rounds_ended else self._admit)(live, now)
        machine.conclude(now)
        if machine.wants_closing:
            self._call(live, machine.take_closing(now), live.scene.call_of(FINALLY), now)
        for record in machine.stop_requests:
            if record in live.children:
                self.touch(live.children[record]).stop(Status.CANCELLED, force=machine.run.forced)
            else:
                self.stops.append((record, machine.run.forced or self._is_pause_forced))
        machine.stop_requests.clear()
        if machine.wants_slot:
            self._wanting_slots[live] = None
        if live.caller is not None:
            self._tell_caller(live, *live.caller, now)

    def _admit(self, live: LiveRun, now: int) -> None:
        machine = live.machine
        step = machine.decided.popleft()
        try:
            is_wanted = step.when is None or live.scene.around(step).holds(step.when)
            count = len(live.scene.items(step)) if is_wanted and step.kind is StepKind.FOR_EACH else None
        except (StepError, OSError) as error:
            machine.reject(step, storable_message(error, self._services.mask), now)
            return
        if is_wanted:
            machine.admit(step, now, count if step.repeat is None else 1)
        else:
            machine.pass_over(step, now)

    def _judge_round(self, live: LiveRun, now: int) -> None:
        machine = live.machine
        step, is_news = machine.rounds_ended.popleft()
        assert step.repeat is not None
        try:
            is_done = live.scene.after_last_round(step).holds(step.repeat.until)
        except (StepError, OSError) as error:
            machine.reject(step, f"repeat.until {storable_message(error, self._services.mask)}", now)
            return
        machine.judge_round(step, now, is_done=is_done, is_news=is_news)

    def _add(self, graph: Graph, ledger: Ledger, caller: tuple[LiveRun, StepRecord] | None) -> LiveRun:
        services = self._services
        once = caller is not None and not caller[0].machine.is_idempotent(caller[1])
        machine = RunMachine(graph, ledger, services.bodies.catalog, services.settings.suspension_limit_ms, once=once)
        machine.is_paused = self.is_paused
        group = caller and caller[0].scene.group_at(caller[1].key, services.bodies.catalog)
        called_from = caller and (caller[0].scene, caller[1].key)
        scene = RunScene(
            graph, ledger.run, ledger.records, machine.state, services.files, services.home_of, group, called_from
        )
        live = self.live[ledger.run.id] = LiveRun(machine, scene, caller, caller[0].depth + 1 if caller else 0)
        if caller is not None:
            caller[0].children[caller[1]] = live
        for signal in self._wakeups.get(ledger.run.id, ()):
            machine.timers.deliver(signal)
        self.touch(live)
        return live

    def _call(self, live: LiveRun, record: StepRecord, call: ChildCall, now: int) -> None:
        """A later attempt reopens the child of an earlier one, so that nothing it finished is repeated."""
        if record.child_run_id in self._dormant:
            graph, ledger = self._dormant.pop(record.child_run_id)
            ledger.reopen(now, has_finally=graph.closing is not None)
        else:
            graph, parent = call.graph, live.machine.run
            run_id = self._services.ids.new_run_id()
            run = RunRecord(
                run_id, parent.root_id, graph.definition.id, call.version, graph.digest, "manual", call.payload, now
            )
            run.parent_id, run.parent_key = parent.id, record.key
            ledger = Ledger(run, is_new=True)
        self._add(graph, ledger, (live, record)).machine.begin(now)
        live.machine.await_child(record, ledger.run.id, now)

    def _tell_caller(self, child: LiveRun, parent: LiveRun, record: StepRecord, now: int) -> None:
        run = child.machine.run
        if not run.status.has_ended:
            if parent.machine.calls[record] != run.reason:
                self.touch(parent).calls[record] = run.reason
            return
        del self.live[run.id], parent.children[record]
        if run.status is not Status.COMPLETED:
            self._dormant[run.id] = (child.machine.graph, child.machine.ledger)
        step = parent.machine.step_of(record)
        result, _ = checked(parent.machine.graph, step, _result_of(child, parent), self._services.mask)
        gravity = run.gravity
        if run.status is Status.COMPLETED and result.kind is ResultKind.FAILED:
            # Its state was refused. Another attempt would have to run the whole child again.
            gravity = Gravity.NO_RETRY
        self.finish(parent, record, result, now, gravity)


def _result_of(child: LiveRun, parent: LiveRun) -> StepResult:
    run = child.machine.run
    name = f'its child run {run.id} of "{run.template_id}"'
    if run.status is Status.COMPLETED:
        return StepResult.ok(dict(child.machine.state.seen_by(None)))
    if run.status is Status.FAILED:
        return StepResult.failed(str(run.error) if child.scene.group else f"{name} failed: {run.error}")
    if parent.machine.run.outcome is not None and run.gravity is not Gravity.BACKSTOP:
        return STOPPED
    if run.gravity is Gravity.BACKSTOP:
        name += ", in which a step may have had its effect,"
    return StepResult.failed(f"{name} was cancelled. For its steps, see: stepwell show {run.id}", retry=False)
