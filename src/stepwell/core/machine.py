"""The rules of a run, as a state machine: it is told what happened and when, and says what is to happen next."""

from collections import deque
from collections.abc import Container, Iterable

from stepwell.core import explanations
from stepwell.core.declaration import Catalog
from stepwell.core.definition import StepDefinition, StepKind
from stepwell.core.graph import FINALLY, Graph
from stepwell.core.ledger import Ledger
from stepwell.core.ready import ReadyQueue
from stepwell.core.records import StepKey, StepRecord, Suspension
from stepwell.core.results import ResultKind, StepResult
from stepwell.core.scheduler import Decision, Scheduler
from stepwell.core.state import StateLog
from stepwell.core.statuses import AttemptStatus, Gravity, Status
from stepwell.core.timers import Alarm, Timers
from stepwell.core.values import NOTHING


class RunMachine:
    """Rebuilt from a ledger alone, so starting, resuming and retrying a run are one and the same.

    Its driver admits the steps in `decided`, starts what `take` gives, stops what `stop_requests` names,
    and reports each end to `finish`. It stores the ledger's changes before it acts on any of them.
    """

    def __init__(self, graph: Graph, ledger: Ledger, bodies: Catalog, suspension_limit_ms: int, *, once: bool) -> None:
        """`once` marks every step as not idempotent, for the child run of such a step."""
        self.graph = graph
        self.ledger = ledger
        self.run = ledger.run
        self.state = StateLog(graph, ledger.records)
        self.timers = Timers(suspension_limit_ms)
        self.decided: deque[StepDefinition] = deque()
        """Steps whose edges let them run, and whose `when` and `forEach` the driver has yet to read."""
        self.rounds_ended: deque[tuple[StepDefinition, bool]] = deque()
        """Loops whose `until` the driver has yet to read, each with whether that round has only just ended."""
        self.wants_closing = False
        """All else has ended, and the driver is to call what `take_closing` gives."""
        self.in_flight: dict[StepRecord, None] = {}
        self.calls: dict[StepRecord, str | None] = {}
        """Steps that wait for a child run, with the reason why that is suspended, if it is."""
        self.stop_requests: dict[StepRecord, None] = {}
        self.is_paused = False
        self._once = once
        self._bodies = bodies
        self._scheduler = Scheduler(graph, graph.start_for(self.run.event_type))
        self._ready = ReadyQueue(graph, ledger, bodies)
        self._overdue: set[StepRecord] = set()
        self._has_reached_an_end = False
        self._has_abandoned_a_step = False

    def step_of(self, record: StepRecord) -> StepDefinition:
        return self.graph.steps[record.key[0]]

    def is_idempotent(self, record: StepRecord) -> bool:
        return not self._once and self.step_of(record).is_idempotent

    def begin(self, now: int, going: Container[StepKey] | None = None) -> None:
        """Takes up whatever the ledger holds.

        `going` is for a run that has not been let go since it was stored, and names the bodies that still run
        elsewhere. Without it, no process may still be running any of it.
        """
        self.ledger.move_run(Status.RUNNING, now)
        unfinished = [record for record in self.ledger.records.values() if not record.status.has_ended]
        for record in unfinished:
            if record.item_count is not None:
                self.ledger.move(record, Status.RUNNING, now)
        fan_outs = [
            self._ready.open_fan_out(self.step_of(record), record.item_count)
            for record in self.ledger.records.values()
            if record.item_count is not None and not record.stands
        ]
        for record in unfinished:
            if going is not None and record.key in going:
                self.in_flight[record] = None
                self._ready.count_active(record, 1)
            elif record.attempts and not (self._is_closing(record) and record.status is Status.PENDING):
                self._recover(record, now, asks_again=going is None)
        self._follow(self._scheduler.begin(), now)
        for fan_out in fan_outs:
            if not fan_out.unfinished:
                self._end_fan_out(fan_out.step, now, is_news=False)
        if self.run.outcome is not None:
            self._wind_down()

    # Starting steps

    def admit(self, step: StepDefinition, now: int, item_count: int | None = None) -> None:
        record = self.ledger.record((step.id, None))
        if item_count is not None:
            record.item_count = item_count
            self.ledger.move(record, Status.RUNNING, now)
            if not self._ready.open_fan_out(step, item_count).unfinished:
                self._end_fan_out(step, now)
        elif step.body_key is None:
            self._end(record, Status.COMPLETED, now)
        else:
            self._ready.add(record)

    def pass_over(self, step: StepDefinition, now: int) -> None:
        """Skips a step whose own `when` is false."""
        self._end(self.ledger.record((step.id, None)), Status.SKIPPED, now, reason="its when is false")

    def reject(self, step: StepDefinition, error: str, now: int) -> None:
        """Fails a step whose `when`, `forEach` or `until` cannot be read."""
        self._give_up(self.ledger.record((step.id, None)), error, now)

    def judge_round(self, step: StepDefinition, now: int, *, is_done: bool, is_news: bool) -> None:
        """A loop that had used up its rounds gets as many again from a retry of the run."""
        assert step.repeat is not None
        record = self.ledger.record((step.id, None))
        count = record.item_count or 0
        last = self.ledger.records[step.id, count - 1]
        if is_done and (objection := self.state.objection(step, last.output)):
            record.item_count = None
            self._give_up(record, objection, now)
        elif is_done:
            record.route = last.route
            self._end(record, Status.COMPLETED, now, live=last.live)
        elif is_news and count % step.repeat.max == 0:
            record.route = last.route if step.continue_on_fail else None
            self._give_up(record, explanations.out_of_rounds(count, step.repeat.until), now)
        elif self.run.outcome is None:
            record.item_count = count + 1
            self.ledger.move(record, Status.RUNNING, now)
            self._ready.add_round(step.id, count)

    def take_closing(self, now: int) -> StepRecord:
        """Marks `finally` as started. It needs no slot, and only a forced cancel from now on stops it."""
        record = self.ledger.record((FINALLY, None))
        self.wants_closing = self.run.forced = False
        self.ledger.note_run_change()
        self.ledger.start_attempt(record, now)
        self.in_flight[record] = None
        return record

    @property
    def wants_slot(self) -> bool:
        return bool(self._ready) and self.run.outcome is None and not self.is_paused

    def take(self, now: int) -> StepRecord:
        """Marks the next step or item as started. Only call this while it wants a slot, and with one in hand."""
        record = self._ready.take()
        self.ledger.start_attempt(record, now)
        self.in_flight[record] = None
        self.timers.time_out(self.step_of(record), record, now)
        return record

    # Hearing back

    def await_child(self, record: StepRecord, child_run_id: str, now: int) -> None:
        del self.in_flight[record]
        record.child_run_id, record.suspension = child_run_id, None
        self.ledger.mark_attempt(record, AttemptStatus.WAITING)
        self.ledger.move(record, Status.RUNNING, now)
        self.calls[record] = None
        # A pause asks only bodies to stop. Left standing, its request would now cancel the child.
        self.stop_requests.pop(record, None)
        if record in self._overdue or (self.run.outcome is not None and self._may_stop(record)):
            self._ask_to_stop([record])

    def finish(self, record: StepRecord, result: StepResult, now: int, gravity: Gravity = Gravity.ORDINARY) -> None:
        """Takes the result of a body, or of a child run."""
        self.in_flight.pop(record, None)
        self.calls.pop(record, None)
        self.timers.clear(record)
        self._ready.count_active(record, -1)
        was_overdue = record in self._overdue
        self._overdue.discard(record)
        record.details = result.details or None
        if gravity is Gravity.BACKSTOP:
            self._backstop(record, result.message, now)
        elif result.kind in (ResultKind.OK, ResultKind.TERMINAL):
            self._succeed(record, result, now)
        elif was_overdue:
            self._time_out(record, now, gravity)
        elif result.kind is ResultKind.SUSPEND:
            self._suspend(record, result, now)
        elif result.kind is ResultKind.FAILED:
            self._fail_attempt(record, result.message, now, may_retry=result.may_retry, gravity=gravity)
        else:
            # A child run that was cancelled may hold a step that must not start again.
            self.run.gravity = max(self.run.gravity, gravity)
            self.ledger.note_run_change()
            self._interrupt(record, now)

    def lose(self, record: StepRecord, now: int, *, has_begun: bool) -> None:
        """For a body that gave no result, because its process has gone, or its run stopped before any began it."""
        del self.in_flight[record]
        self._ready.count_active(record, -1)
        if not has_begun:
            if record.suspension is None:
                self.ledger.close_attempt(record, AttemptStatus.CANCELLED, now)
            else:
                self.ledger.mark_attempt(record, AttemptStatus.WAITING)
            self.ledger.move(record, Status.PENDING, now)
        self._recover(record, now)

    def note_overdue(self, record: StepRecord) -> None:
        """For a body that was stopped at its timeout by the process that ran it."""
        self._overdue.add(record)

    def tick(self, now: int) -> None:
        for record, alarm in self.timers.due(now):
            if alarm is Alarm.READY:
                self.ledger.move(record, Status.PENDING, now)
                self._ready.add(record)
            elif alarm is Alarm.SUSPENDED_TOO_LONG:
                self._backstop(record, explanations.suspended_too_long(self.timers.suspension_limit_ms), now)
            elif record.status is Status.SUSPENDED:
                self._time_out(record, now, Gravity.ORDINARY)
            else:
                self._overdue.add(record)
                self._ask_to_stop([record])

    # Stopping

    def stop(self, outcome: Status, error: str | None = None, *, force: bool = False) -> None:
        """Starts nothing more, and ends the run once its bodies have stopped. The first bad outcome stands."""
        run = self.run
        is_first = run.outcome is None
        if is_first or (run.outcome is Status.COMPLETED and outcome is Status.FAILED):
            run.outcome, run.error = outcome, error
        self.ledger.note_run_change()
        if is_first or (force and not run.forced):
            run.forced = force
            self._wind_down()

    def pause(self, *, force: bool) -> None:
        """Stops the bodies and leaves the run for another process."""
        self.is_paused = True
        self._ask_to_stop(record for record in self.in_flight if force or self.is_idempotent(record))

    def conclude(self, now: int) -> None:
        """Brings the run's own status up to date."""
        run = self.run
        if self.in_flight or self._has_abandoned_a_step or None in self.calls.values():
            self.ledger.move_run(Status.RUNNING, now)
        elif run.outcome is not None:
            self._close(run.outcome, now)
        elif not self._is_stalled():
            self.ledger.move_run(Status.RUNNING, now)
        elif self.timers.suspended or self.calls or self._ready.blocked:
            self.ledger.move_run(Status.SUSPENDED, now, self._explain_suspension(now))
        elif not self._has_reached_an_end and (terminals := self._scheduler.terminals()):
            self.stop(Status.FAILED, explanations.no_terminal_reached(terminals))
            self._close(Status.FAILED, now)
        else:
            self._close(Status.COMPLETED, now)

    def _is_stalled(self) -> bool:
        self._ready.unblock()
        return not (self._ready or self.decided or self.timers.backing_off)

    def _explain_suspension(self, now: int) -> str:
        blocked = [self.ledger.record((step_id, None)) for step_id in self._ready.blocked]
        for record in blocked:
            reason = explanations.unregistered(self.step_of(record))
            if record.reason != reason:
                self.ledger.move(record, record.status, now, reason)
        return explanations.suspension(blocked, self.timers.suspended, self.calls)

    def _wind_down(self) -> None:
        self.decided.clear()
        for record in [*self.timers.suspended, *self.timers.backing_off]:
            self.timers.clear(record)
        self._ask_to_stop(record for record in (*self.in_flight, *self.calls) if self._may_stop(record))

    def _ask_to_stop(self, records: Iterable[StepRecord]) -> None:
        self.stop_requests |= dict.fromkeys(records)

    def _may_stop(self, record: StepRecord) -> bool:
        return self.run.forced or (self.is_idempotent(record) and not self._is_closing(record))

    def _is_closing(self, record: StepRecord) -> bool:
        return self.step_of(record) is self.graph.closing

    def _close(self, outcome: Status, now: int) -> None:
        if self.calls:
            # These children were left to finish, but only wait. One that waits within a `finally` stays.
            self._ask_to_stop(record for record in self.calls if not self._is_closing(record))
            self.ledger.move_run(Status.SUSPENDED, now, explanations.suspension((), (), self.calls))
            return
        if self.run.outcome is not None:
            for record in self.ledger.records.values():
                if not record.status.has_ended and not self._is_closing(record):
                    self._cancel(record, now)
        if self.graph.closing is not None and not self.ledger.record((FINALLY, None)).status.has_ended:
            self.run.outcome, self.wants_closing = outcome, True
        self.ledger.move_run(Status.RUNNING if self.wants_closing else outcome, now)

    def _cancel(self, record: StepRecord, now: int) -> None:
        if record.attempt is not None and not self.is_idempotent(record):
            # It has begun its effect, so no caller's retry policy may start it again.
            self.run.gravity = max(self.run.gravity, Gravity.NO_RETRY)
            self.ledger.note_run_change()
        self.ledger.close_attempt(record, AttemptStatus.CANCELLED, now)
        self.ledger.move(record, Status.CANCELLED, now)

    # Outcomes of one attempt

    def _recover(self, record: StepRecord, now: int, *, asks_again: bool = True) -> None:
        attempt = record.attempt
        if attempt is not None and attempt.status is AttemptStatus.RUNNING:
            self.ledger.close_attempt(record, AttemptStatus.INTERRUPTED, now)
            if not self.is_idempotent(record):
                self._backstop(record, explanations.in_flight(self.run.root_id), now)
                return
            self.ledger.move(record, Status.PENDING, now)
        if asks_again and record.status is Status.SUSPENDED and record.suspension and record.suspension.is_hold:
            self.ledger.move(record, Status.PENDING, now)
        if record.status is Status.SUSPENDED:
            self.timers.suspend(self.step_of(record), record)
        elif record.status is Status.RUNNING:
            assert attempt is not None
            self.calls[record] = None
            self._ready.count_active(record, 1)
            self.timers.time_out(self.step_of(record), record, attempt.started_at)
        elif record.retry_at is not None:
            self.timers.back_off(record)
        else:
            self._ready.add(record)

    def _interrupt(self, record: StepRecord, now: int) -> None:
        if self.run.outcome is not None and (self._may_stop(record) or record.child_run_id is not None):
            self._cancel(record, now)
        elif self.is_idempotent(record):
            self.ledger.close_attempt(record, AttemptStatus.INTERRUPTED, now)
            self.ledger.move(record, Status.PENDING, now)
            self._ready.add(record)
        else:
            # It stays in flight on record, where recovery meets it as it would after a crash.
            self._has_abandoned_a_step = True

    def _succeed(self, record: StepRecord, result: StepResult, now: int) -> None:
        step = self.step_of(record)
        if record.key[1] is None and (objection := self.state.objection(step, result.output)):
            gravity = Gravity.ORDINARY if record.child_run_id is None else Gravity.NO_RETRY
            self._fail_attempt(record, objection, now, gravity=gravity)
            return
        record.output = NOTHING if step.written_key is None else result.output
        record.route, record.suspension = result.route_key, None
        if record.details and record.details.get("stdout", NOTHING) == record.output:
            record.details = {name: value for name, value in record.details.items() if name != "stdout"}
        self.ledger.close_attempt(record, AttemptStatus.COMPLETED, now)
        if result.kind is ResultKind.TERMINAL:
            self.stop(Status.COMPLETED)
        self._end(record, Status.COMPLETED, now, live=result.kind is ResultKind.OK)

    def _suspend(self, record: StepRecord, result: StepResult, now: int) -> None:
        events, earlier = result.events, record.suspension
        if earlier and events and set(events) <= self.timers.wakeups(earlier.events).keys():
            self._fail_attempt(record, explanations.suspended_again(events), now, may_retry=False)
            return
        record.suspension = Suspension(now, explanations.awaited(result), events, result.until_ms, result.is_hold)
        self.ledger.mark_attempt(record, AttemptStatus.WAITING)
        self.ledger.move(record, Status.SUSPENDED, now, record.suspension.reason)
        if self.run.outcome is None:
            self.timers.suspend(self.step_of(record), record)

    def _time_out(self, record: StepRecord, now: int, gravity: Gravity) -> None:
        if not self.is_idempotent(record):
            gravity = Gravity.NO_RETRY
        self._fail_attempt(record, explanations.timed_out(self.step_of(record)), now, gravity=gravity)

    def _fail_attempt(
        self, record: StepRecord, error: str, now: int, *, may_retry: bool = True, gravity: Gravity = Gravity.ORDINARY
    ) -> None:
        self.ledger.close_attempt(record, AttemptStatus.FAILED, now, error)
        record.failures += 1
        record.suspension = None
        policy = self.step_of(record).retry_policy
        if not may_retry or gravity or policy is None or record.failures >= policy.max_attempts:
            self._give_up(record, error, now, gravity)
            return
        record.error, record.retry_at = error, now + policy.delay_ms(record.failures)
        self.ledger.move(record, Status.PENDING, now, explanations.backing_off(record.retry_at - now))
        if self.run.outcome is None:
            self.timers.back_off(record)

    def _give_up(self, record: StepRecord, error: str, now: int, gravity: Gravity = Gravity.ORDINARY) -> None:
        record.error = error
        if self.step_of(record).continue_on_fail and gravity is not Gravity.BACKSTOP:
            self._end(record, Status.FAILED, now)
            return
        self.ledger.move(record, Status.FAILED, now)
        whole = self.ledger.record((record.key[0], None))
        if not whole.status.has_ended:
            whole.error = f"{'round' if self.step_of(record).repeat else 'item'} {record.key[1]}: {error}"
            self.ledger.move(whole, Status.FAILED, now)
        if self._is_closing(record) and self.run.outcome is not Status.COMPLETED:
            self.ledger.warn(explanations.step_failed(record))
        self.run.gravity = max(self.run.gravity, gravity)
        self.stop(Status.FAILED, explanations.step_failed(record))

    def _backstop(self, record: StepRecord, error: str, now: int) -> None:
        self.ledger.close_attempt(record, AttemptStatus.FAILED, now, error)
        self._give_up(record, error, now, Gravity.BACKSTOP)

    # Ends that stand

    def _end(
        self, record: StepRecord, status: Status, now: int, *, live: bool = True, reason: str | None = None
    ) -> None:
        record.live = live
        self.ledger.move(record, status, now, reason)
        step = self.step_of(record)
        if record.key[1] is None:
            self.state.add(step, record)
            self._follow(self._settle(record), now)
            return
        fan_out = self._ready.fan_outs[step.id]
        fan_out.unfinished -= 1
        if not fan_out.unfinished:
            self._end_fan_out(step, now)

    def _end_fan_out(self, step: StepDefinition, now: int, *, is_news: bool = True) -> None:
        record = self.ledger.record((step.id, None))
        if record.status.has_ended:
            return
        if step.repeat is not None:
            self._end_round(step, record, now, is_news=is_news)
            return
        items = self.state.items_of(record)
        if objection := self.state.objection(step, self.state.list_of(record)):
            record.item_count = None
            self._give_up(record, objection, now)
        elif failed := [item for item in items if item.status is Status.FAILED]:
            self._give_up(record, explanations.items_failed(failed, len(items)), now)
        else:
            body = self._bodies.get(step.body_key or "")
            if plain := body and body.plain_route:
                record.route = next((item.route for item in items if item.route != plain), plain)
            self._end(record, Status.COMPLETED, now, live=all(item.live for item in items))

    def _end_round(self, step: StepDefinition, record: StepRecord, now: int, *, is_news: bool) -> None:
        last = self.ledger.records[step.id, (record.item_count or 0) - 1]
        if last.status is Status.FAILED:
            self._give_up(record, f"round {last.key[1]}: {last.error}", now)
        elif last.live:
            self.rounds_ended.append((step, is_news))
        else:
            self.judge_round(step, now, is_done=True, is_news=is_news)

    def _settle(self, record: StepRecord) -> list[Decision]:
        if record.status is Status.COMPLETED and (not record.live or self.step_of(record).kind is StepKind.TERMINAL):
            self._has_reached_an_end = True
        return self._scheduler.settle(record.key[0], live=record.live, route=record.route)

    def _follow(self, decisions: Iterable[Decision], now: int) -> None:
        """Acts on decisions, and on those that follow from skips and from results that already stand."""
        queue = deque(decisions if self.run.outcome is None else ())
        while queue:
            step_id, skip_reason = queue.popleft()
            if self.graph.steps[step_id] is self.graph.closing:
                continue
            record = self.ledger.record((step_id, None))
            if skip_reason is not None and not record.stands:
                self.ledger.move(record, Status.SKIPPED, now, skip_reason)
            if record.stands:
                queue += self._settle(record)
            elif not record.attempts and record.item_count is None:
                self.decided.append(self.graph.steps[step_id])
