"""The parts of the Temporal SDK that one worker process runs."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from datetime import timedelta
from typing import Any

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory
from temporalio.worker import PollerBehaviorSimpleMaximum, UnsandboxedWorkflowRunner, Worker

from stepwell.cluster.attempts import Attempts
from stepwell.cluster.connection import Connection
from stepwell.cluster.errand import ErrandWorkflow
from stepwell.cluster.heartbeat import see_through
from stepwell.cluster.messages import ATTEMPT, ERRAND, PING, TURN, Turn, TurnRequest
from stepwell.cluster.turns import Turns
from stepwell.cluster.workflow import RunWorkflow
from stepwell.core.definition import DEFAULT_QUEUE
from stepwell.core.errors import StoreError
from stepwell.engine.ports import OwnershipLostError

_FOR_EVER = timedelta(days=365)
# How long a run's next turn waits for the worker that took the last one, and so has its tree.
_STICKINESS = timedelta(seconds=2)

_log = logging.getLogger("stepwell")


class Activities:
    def __init__(
        self, connection: Connection, turns: Turns, attempts: Attempts, errand: Callable[[str], Awaitable[None]]
    ) -> None:
        self._errand = errand
        self._client = connection.client
        self._turns = turns
        self._attempts = attempts

    @activity.defn(name=TURN)
    async def turn(self, request: TurnRequest) -> Turn:
        try:
            return await self._turns.take(request)
        except Exception as error:
            if activity.info().attempt == 1 and not isinstance(error, OwnershipLostError):
                _log.error("run %s waits: %s", request.run_id, error, exc_info=not isinstance(error, StoreError))
            raise _without_its_words(error) from None

    @activity.defn(name=ATTEMPT)
    async def attempt(self, call_id: str) -> None:
        try:
            await see_through(self._attempts.begin(call_id), self._client)
        except Exception as error:
            _log.exception("the result of a step is lost")
            raise _without_its_words(error) from None

    @activity.defn(name=ERRAND)
    async def errand(self, errand_id: str) -> None:
        timeout = activity.info().heartbeat_timeout
        assert timeout is not None
        doing = asyncio.ensure_future(self._errand(errand_id))
        try:
            while (await asyncio.wait([doing], timeout=timeout.total_seconds() / 3))[1]:
                activity.heartbeat()
            doing.result()
        except Exception as error:
            _log.exception("an errand has failed")
            raise _without_its_words(error) from None
        finally:
            doing.cancel()

    @activity.defn(name=PING)
    async def ping(self) -> None:
        """That it answers is all."""


def _without_its_words(error: Exception) -> ApplicationError:
    """They may quote a value, and none of those may reach Temporal."""
    return ApplicationError(type(error).__name__, category=ApplicationErrorCategory.BENIGN)


def sdk_workers(
    connection: Connection, activities: Activities, queues: Collection[str], host: str | None, slots: int
) -> list[Worker]:
    """Every worker takes turns, and the steps that stay with the files on its host."""
    client, layout = connection.client, connection.layout
    shared: dict[str, Any] = {
        "graceful_shutdown_timeout": _FOR_EVER,
        "activity_task_poller_behavior": PollerBehaviorSimpleMaximum(2),
    }
    workers = [
        Worker(
            client,
            task_queue=layout.runs_queue,
            workflows=[RunWorkflow, ErrandWorkflow],
            workflow_runner=UnsandboxedWorkflowRunner(),
            activities=[activities.turn],
            no_remote_activities=True,
            sticky_queue_schedule_to_start_timeout=_STICKINESS,
            graceful_shutdown_timeout=_FOR_EVER,
        )
    ]
    names = [layout.steps_queue(queue, None) for queue in queues]
    if host is not None:
        names += [layout.steps_queue(queue, host) for queue in {*queues, DEFAULT_QUEUE}]
        on_host: list[Any] = [activities.turn, activities.ping, activities.errand]
        workers.append(Worker(client, task_queue=layout.host(host).task_queue, activities=on_host, **shared))
    return workers + [
        Worker(client, task_queue=name, activities=[activities.attempt], max_concurrent_activities=slots, **shared)
        for name in names
    ]


async def run_until(workers: Collection[Worker], stopping: asyncio.Event) -> None:
    """Then takes no more work, and returns once all that it had has ended."""
    running = [asyncio.create_task(worker.run()) for worker in workers]
    stop = asyncio.create_task(stopping.wait())
    await asyncio.wait([stop, *running], return_when=asyncio.FIRST_COMPLETED)
    stop.cancel()
    stopping.set()
    await asyncio.gather(*(worker.shutdown() for worker in workers))
    try:
        await asyncio.gather(*running)
    except RuntimeError as error:
        raise StoreError(f"Temporal has turned this worker away: {error.__cause__ or error}") from None
