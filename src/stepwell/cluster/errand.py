"""Has a worker on one host do something there, once."""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from stepwell.cluster.messages import ERRAND

_LONGEST = timedelta(hours=1)


@workflow.defn(name=ERRAND, sandboxed=False)
class ErrandWorkflow:
    @workflow.run
    async def run(self, errand_id: str, task_queue: str, heartbeat_timeout_ms: int) -> None:
        await workflow.execute_activity(
            ERRAND,
            errand_id,
            task_queue=task_queue,
            schedule_to_close_timeout=_LONGEST,
            heartbeat_timeout=timedelta(milliseconds=heartbeat_timeout_ms),
            retry_policy=RetryPolicy(maximum_attempts=1),
        )
