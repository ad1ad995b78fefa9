"""Reads what Temporal has recorded of a run."""

import asyncio

from temporalio.client import WorkflowHistory

from stepwell.cluster.connection import connect


def histories_of(temporal, name):
    """Of each execution of the workflow whose id holds the name, oldest first, once the last has ended."""

    async def read():
        client = await connect(temporal.address, "default", {})
        while not (ids := {each.id async for each in client.list_workflows() if name in each.id}):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        (workflow_id,) = ids
        await client.get_workflow_handle(workflow_id).result()
        found: list[WorkflowHistory] = []
        execution = None
        while execution != "":
            found.insert(0, await client.get_workflow_handle(workflow_id, run_id=execution).fetch_history())
            execution = found[0].events[0].workflow_execution_started_event_attributes.continued_execution_run_id
        return found

    return asyncio.run(read())
