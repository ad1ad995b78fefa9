"""The `worker` command."""

import logging
import os
import re
import signal
from typing import Annotated

import typer

from stepwell import StepwellError
from stepwell.adapters.system import on_stop_signal
from stepwell.cli.command import FAILED, STOPPING, Invocation
from stepwell.cli.output import tell
from stepwell.cli.serving import log_errors
from stepwell.core.definition import DEFAULT_QUEUE, QUEUE_NAME
from stepwell.core.errors import shortened
from stepwell.store.urls import without_password


async def worker(
    invocation: Invocation,
    queues: Annotated[
        list[str] | None,
        typer.Option(
            "--queue", metavar="NAME", help="Take the steps of this queue. May be repeated. Default: default."
        ),
    ] = None,
) -> None:
    """Run the steps of a workspace that is on Temporal.

    Start as many as the work needs, on any machines that reach the database.
    """
    from stepwell.app.cluster.working import Worker, WorkerStuckError

    names = list(dict.fromkeys(queues or [DEFAULT_QUEUE]))
    if wrong := [name for name in names if not re.fullmatch(QUEUE_NAME, name)]:
        raise StepwellError(f'--queue "{shortened(wrong[0])}" is no name. Use up to 64 letters, digits and . _ -')
    log_errors()
    logging.getLogger("temporalio").setLevel(logging.ERROR)
    runtime = invocation.workspace._runtime
    # A step that runs the stepwell command must reach its own workspace.
    runtime.environment["STEPWELL_WORKSPACE"] = str(runtime.files.workspace)
    working, received = Worker(runtime, names), list[signal.Signals]()

    def stop(number: signal.Signals) -> None:
        if not received:
            tell(STOPPING)
        working.stop(force=bool(received))
        received.append(number)

    def announce() -> None:
        slots, where = runtime.config.max_concurrent_steps, f", as the host {working.host}" if working.host else ""
        database = runtime.files.database if runtime.database_url is None else without_password(runtime.database_url)
        invocation.answer(
            lambda: {"queues": names, "host": working.host, "maxConcurrentSteps": slots},
            lambda: (
                f"Working on the queue{'s' * (len(names) > 1)} {', '.join(names)}, {slots} at a time{where}\n"
                f"  of the workspace in {database}"
            ),
        )

    on_stop_signal(stop)
    try:
        await working.work(announce)
    except WorkerStuckError:
        tell("error: what this worker had in hand could not be reported. Others will take it as lost.")
        os._exit(FAILED)
