"""One root run, as Temporal sees it: take a turn, start the attempts that it offers, wait, and again.

It holds no rule of scheduling, so that a new version of those replays every old history. A change to what this file
asks of Temporal, or in which order, needs `workflow.patched`.
"""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from temporalio import exceptions, workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, TimeoutType

from stepwell.cluster.messages import ATTEMPT, NUDGE, PING, RUN, TURN, Host, Offer, Turn, TurnRequest

_TURN_TIMEOUT = timedelta(minutes=2)
_TURN_RETRIES = RetryPolicy(timedelta(milliseconds=200), maximum_interval=timedelta(seconds=15))
_ONCE = RetryPolicy(maximum_attempts=1)
_FOR_EVER = timedelta(days=36_500)
_LONGEST_PING = timedelta(seconds=10)
_LONGEST_DRAIN = timedelta(seconds=10)
# Temporal ends a workflow at 51,200 events or 50 MB.
_MOST_EVENTS, _MOST_BYTES = 40_000, 30_000_000


@workflow.defn(name=RUN, sandboxed=False)
class RunWorkflow:
    def __init__(self) -> None:
        self._has_news = False
        self._pending: dict[str, asyncio.Task[None]] = {}
        self._failed: list[str] = []
        self._gone_hosts: list[str] = []
        self._drained_at_event = 0
        self._drains_until = workflow.now()

    @workflow.signal(name=NUDGE)
    def nudge(self) -> None:
        """Something has been stored for the run."""
        self._has_news = True

    @workflow.run
    async def run(self, run_id: str) -> None:
        while True:
            self._has_news = False
            failed, self._failed = self._failed, []
            request = TurnRequest(run_id, list(self._pending), failed, self._gone_hosts[:], not self._is_draining())
            turn = await self._take_turn(request)
            for call_id in turn.withdrawn:
                if task := self._pending.pop(call_id, None):
                    task.cancel()
            if turn.has_ended and not self._has_news:
                return
            if turn.is_let_go:
                self._gone_hosts = []
            for offer in turn.offers:
                self._pending[offer.call_id] = asyncio.create_task(self._attempt(offer, turn.heartbeat_timeout_ms))
            await self._wait(turn, is_draining=not request.wants_offers)
            if self._is_long(turn.max_history_events) and not self._pending:
                workflow.continue_as_new(run_id)

    async def _take_turn(self, request: TurnRequest) -> Turn:
        """A turn may be taken twice: it changes nothing but the database, and offers again what nobody has."""
        options: dict[str, Any] = {
            "result_type": Turn,
            "start_to_close_timeout": _TURN_TIMEOUT,
            "retry_policy": _TURN_RETRIES,
        }
        turn: Turn = await workflow.execute_local_activity(
            TURN, request, local_retry_threshold=timedelta(seconds=5), **options
        )
        if (host := turn.move_to) is None:
            return turn
        try:
            moved: Turn = await workflow.execute_activity(
                TURN,
                replace(request, may_move=False),
                task_queue=host.task_queue,
                schedule_to_start_timeout=timedelta(milliseconds=host.timeout_ms),
                **options,
            )
        except ActivityError as error:
            if not _was_not_taken(error):
                raise
            self._gone_hosts.append(host.name)
            return Turn(wake_in_ms=0, max_history_events=turn.max_history_events)
        return moved

    async def _attempt(self, offer: Offer, heartbeat_timeout_ms: int) -> None:
        """Temporal tries each once. Whether a lost one may run again is for the next turn to say."""
        host = offer.host
        try:
            await workflow.execute_activity(
                ATTEMPT,
                offer.call_id,
                task_queue=offer.task_queue,
                schedule_to_start_timeout=None if host is None else timedelta(milliseconds=host.timeout_ms),
                start_to_close_timeout=_FOR_EVER,
                heartbeat_timeout=timedelta(milliseconds=heartbeat_timeout_ms),
                retry_policy=_ONCE,
            )
        except ActivityError as error:
            self._failed.append(offer.call_id)
            if host is not None and _was_not_taken(error):
                await self._ping(host)
        if self._pending.pop(offer.call_id, None):
            self._has_news = True

    async def _ping(self, host: Host) -> None:
        """A host that leaves a step untaken may only be busy."""
        timeout = min(_LONGEST_PING, timedelta(milliseconds=host.timeout_ms))
        try:
            await workflow.execute_activity(
                PING, task_queue=host.task_queue, schedule_to_close_timeout=timeout, retry_policy=_ONCE
            )
        except ActivityError as error:
            if isinstance(error.cause, exceptions.TimeoutError) and host.name not in self._gone_hosts:
                self._gone_hosts.append(host.name)

    async def _wait(self, turn: Turn, *, is_draining: bool) -> None:
        """For an attempt to end, a nudge, the run's next time, or the end of a drain."""
        spans = [] if turn.wake_in_ms is None else [timedelta(milliseconds=turn.wake_in_ms)]
        if is_draining and not self._pending:
            return
        if is_draining and not self._is_full():
            spans.append(self._drains_until - workflow.now())
        if not self._has_news and all(span > timedelta() for span in spans):
            with suppress(asyncio.TimeoutError):
                await workflow.wait_condition(lambda: self._has_news, timeout=min(spans, default=None))

    # An activity cannot be carried over to the next history, so the workflow first offers no more and lets them end.
    # It gives that up after a while, so that one long step does not hold the others back, until it has to.

    def _is_long(self, max_events: int) -> bool:
        events = workflow.info().get_current_history_length()
        if events >= self._drained_at_event + max_events:
            self._drained_at_event, self._drains_until = events, workflow.now() + _LONGEST_DRAIN
        return events >= max_events or self._is_full()

    def _is_draining(self) -> bool:
        return workflow.now() < self._drains_until or self._is_full()

    def _is_full(self) -> bool:
        info = workflow.info()
        return info.get_current_history_length() >= _MOST_EVENTS or info.get_current_history_size() >= _MOST_BYTES


def _was_not_taken(error: ActivityError) -> bool:
    return isinstance(error.cause, exceptions.TimeoutError) and error.cause.type is TimeoutType.SCHEDULE_TO_START
