"""Tells Temporal that an attempt is alive, and the attempt when Temporal cannot be told."""

import asyncio
import math
from datetime import timedelta

from temporalio import activity
from temporalio.client import AsyncActivityCancelledError, Client
from temporalio.service import RPCError, RPCStatusCode

from stepwell.cluster.attempt import Attempt

_BEATS = 6
_MISSED_BEATS = 4


async def see_through(attempt: Attempt, client: Client) -> None:
    """Within its activity. The SDK's own heartbeat does not say whether it arrived, so one is also sent by hand."""
    info, loop = activity.info(), asyncio.get_running_loop()
    assert info.heartbeat_timeout is not None
    beat = info.heartbeat_timeout / _BEATS
    grace = beat * _MISSED_BEATS
    handle = client.get_async_activity_handle(task_token=info.task_token)
    heard_at = loop.time()
    while not attempt.task.done():
        try:
            await asyncio.wait([attempt.task], timeout=beat.total_seconds())
            if not attempt.task.done():
                activity.heartbeat()
                sent_at = loop.time()
                await handle.heartbeat(rpc_timeout=beat)
                heard_at = sent_at
        except RPCError as error:
            heard_at = -math.inf if error.status is RPCStatusCode.NOT_FOUND else heard_at
        except (AsyncActivityCancelledError, asyncio.CancelledError) as error:
            if isinstance(error, asyncio.CancelledError) and not activity.is_cancelled():
                raise
            heard_at = -math.inf
        if loop.time() - heard_at >= grace.total_seconds():
            attempt.cut_off(grace // timedelta(milliseconds=1))
    attempt.task.result()
