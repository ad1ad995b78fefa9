"""The way to Temporal."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from temporalio.api.enums.v1 import PendingActivityState, TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, DescribeTaskQueueRequest
from temporalio.client import Client, WorkflowFailureError
from temporalio.envconfig import ClientConfigProfile
from temporalio.runtime import LoggingConfig, Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode

from stepwell.cluster.layout import Layout
from stepwell.cluster.messages import ERRAND, NUDGE, RUN
from stepwell.core.errors import StoreError

_PATIENCE = timedelta(seconds=5)
_TASK_TIMEOUT = timedelta(seconds=10)
_ERRAND_WAIT_MS = 15_000
_ACCESS = "Set TEMPORAL_API_KEY, or the TEMPORAL_TLS_* variables, if the server asks for them."
_START = "Start it, or correct temporal.address in stepwell.yaml."
# The SDK tells why it could not connect only in words.
_CAUSES = {
    "refused": f"nothing listens there. {_START}",
    "dns error": "there is no such host. Correct temporal.address in stepwell.yaml.",
    "certificate": "its certificate is not trusted. Set TEMPORAL_TLS_SERVER_CA_CERT_PATH.",
    "authenticat": f"it refuses this client. {_ACCESS}",
}


@dataclass(frozen=True)
class Connection:
    client: Client
    layout: Layout

    async def nudge(self, run_id: str) -> bool:
        """Has the run's workflow take a turn, and starts it if need be. Any number of nudges do no harm."""
        try:
            await self.client.start_workflow(
                RUN,
                run_id,
                id=self.layout.workflow_id(run_id),
                task_queue=self.layout.runs_queue,
                start_signal=NUDGE,
                task_timeout=min(_TASK_TIMEOUT, timedelta(milliseconds=self.layout.limits.heartbeat_timeout_ms)),
                rpc_timeout=_PATIENCE,
            )
        except RPCError:
            return False
        return True

    async def send_errand(self, errand_id: str, host: str) -> None:
        """Returns once it has been done, has failed, or has found no worker. Which of these, the database says."""
        layout = self.layout
        arguments = [errand_id, layout.host(host).task_queue, layout.limits.heartbeat_timeout_ms]
        with suppress(RPCError, WorkflowFailureError):
            handle = await self.client.start_workflow(
                ERRAND, args=arguments, id=layout.workflow_id(f"errand-{errand_id}"), task_queue=layout.runs_queue
            )
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(handle.result(), min(layout.limits.host_timeout_ms, _ERRAND_WAIT_MS) / 1000)
                    return
                pending = (await handle.describe()).raw_description.pending_activities
                if not any(each.state == PendingActivityState.PENDING_ACTIVITY_STATE_STARTED for each in pending):
                    await handle.terminate()

    async def has_worker(self, queue: str, host: str | None) -> bool:
        """Whether one has asked for such a step in the last minutes."""
        request = DescribeTaskQueueRequest(
            namespace=self.client.namespace,
            task_queue=TaskQueue(name=self.layout.steps_queue(queue, host)),
            task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
        )
        with _explaining(self.client.service_client.config.target_host, self.client.namespace):
            return bool((await self.client.workflow_service.describe_task_queue(request, timeout=_PATIENCE)).pollers)


async def namespace_id(client: Client) -> str:
    """It is new if the server has lost its data."""
    with _explaining(client.service_client.config.target_host, client.namespace):
        request = DescribeNamespaceRequest(namespace=client.namespace)
        return (await client.workflow_service.describe_namespace(request, timeout=_PATIENCE)).namespace_info.id


async def connect(address: str, namespace: str, environment: Mapping[str, str]) -> Client:
    """TLS and the API key come from the SDK's own variables. Its configuration file is not read."""
    try:
        options = ClientConfigProfile.load(disable_file=True, override_env_vars=environment).to_client_connect_config()
    except (OSError, RuntimeError, ValueError) as error:
        raise StoreError(f"the TEMPORAL_* variables cannot be used: {error}. Correct them.") from None
    options["target_host"], options["namespace"] = address, namespace
    # Left alone, its core writes each failed poll to stderr.
    runtime = Runtime(telemetry=TelemetryConfig(logging=LoggingConfig(filter="off")))
    with _explaining(address, namespace):
        return await asyncio.wait_for(Client.connect(**options, runtime=runtime), _PATIENCE.total_seconds())


@contextmanager
def _explaining(address: str, namespace: str) -> Iterator[None]:
    try:
        yield
    except (RPCError, RuntimeError, TimeoutError, ValueError) as error:
        raise StoreError(_explained(error, address, namespace)) from None


def _explained(error: Exception, address: str, namespace: str) -> str:
    status = error.status if isinstance(error, RPCError) else None
    if status is RPCStatusCode.NOT_FOUND:
        fix = f"Correct temporal.namespace in stepwell.yaml, or: temporal operator namespace create -n {namespace}"
        return f'Temporal at {address} has no namespace "{namespace}". {fix}'
    if status in (RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.PERMISSION_DENIED):
        return f"Temporal at {address} refuses this client. {_ACCESS}"
    text = str(error).lower()
    cause = next((cause for sign, cause in _CAUSES.items() if sign in text), f"it does not answer. {_START} {_ACCESS}")
    return f"Temporal at {address} cannot be reached: {cause}"
