"""Looks for whatever would stop a workspace from working."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from stepwell.app.runtime import Runtime
from stepwell.app.temporal_membership import refuse_if_on_temporal
from stepwell.app.webhooks import unset_secrets
from stepwell.bodies.call_pipeline import called_templates
from stepwell.core.definition import DEFAULT_QUEUE
from stepwell.core.errors import InvalidFileError, StepwellError, StoreError
from stepwell.core.statuses import OPEN, Status
from stepwell.formats.templates import template_from_definition
from stepwell.store.urls import name_of

Health = Literal["ok", "warning", "error"]

_LITTLE_SPACE = 200 * 1024 * 1024
_SHARED_FILE_SYSTEMS = ("nfs", "cifs", "smb", "9p", "fuse.sshfs", "afpfs", "vboxsf")
_MOST_NAMED = 5
_MOST_SKEW_SECONDS = 5


@dataclass(frozen=True)
class Finding:
    check: str
    status: Health
    message: str


Result = list[tuple[Health, str]]


async def examine(runtime: Runtime) -> list[Finding]:
    checks: dict[str, Callable[[Runtime], Awaitable[Result]]] = {
        "programs": _programs,
        "disk": _disk,
        "configuration": _configuration,
        "agents": _agents,
        "database": _database,
        "templates": _templates,
        "runs": _runs,
        "workers": _workers,
    }
    findings: list[Finding] = []
    for name, check in checks.items():
        try:
            result = await check(runtime)
        except (StepwellError, OSError) as error:
            cause = next((finding.check for finding in findings if finding.message == str(error)), None)
            result = [("warning", f"not checked until the {cause} is mended.") if cause else ("error", str(error))]
        findings += [Finding(name, status, message) for status, message in result]
    return findings


async def _programs(runtime: Runtime) -> Result:
    bash = shutil.which("bash", path=runtime.environment.get("PATH"))
    return [("ok", f"bash is {bash}") if bash else ("error", "bash is not on PATH, so no script can run. Install it.")]


async def _disk(runtime: Runtime) -> Result:
    import psutil

    folder = runtime.files.data.resolve() if runtime.files.data.exists() else runtime.files.workspace
    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    kind = max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype if mounts else "unknown"
    free = shutil.disk_usage(folder).free
    result: Result = []
    if kind.startswith(_SHARED_FILE_SYSTEMS):
        result.append(("error", f"{folder} is on {kind}, where locks and syncs cannot be trusted. Use a local disk."))
    if free < _LITTLE_SPACE:
        result.append(("warning", f"only {free // 10**6:,} MB are free. Free some, as with: stepwell prune --keep 100"))
    return result or [("ok", f"{free // 10**6:,} MB free, on {kind}")]


async def _configuration(runtime: Runtime) -> Result:
    return [("ok", f"{len(runtime.bodies().catalog)} bodies are registered")]


async def _agents(runtime: Runtime) -> Result:
    result: Result = []
    for name in runtime.config.agents:
        try:
            runtime.built_ins.agents.preflight(name)
        except StepwellError as error:
            result.append(("error", str(error)))
    return result or [("ok", f"{len(runtime.config.agents)} configured; none was called")]


async def _database(runtime: Runtime) -> Result:
    if not runtime.has_database:
        return [("ok", "there is none yet; the first run makes it")]
    if runtime.database_url is not None:
        return await _postgresql(runtime, name_of(runtime.database_url))
    from stepwell.store.sqlite_file import faults

    path = runtime.files.database
    if found := await asyncio.to_thread(faults, runtime.stores.database.connector):
        return [("error", f"{path} is damaged: {'; '.join(found)}. Restore it from a backup.")]
    return [("ok", f"{path} is sound, at {path.stat().st_size / 10**6:.1f} MB")]


async def _postgresql(runtime: Runtime, name: str) -> Result:
    connector = runtime.stores.database.connector
    from stepwell.store.postgres_care import health_of

    health = await asyncio.to_thread(health_of, connector)
    result: Result = [
        ("error", f"the index {each} is invalid. Run: REINDEX INDEX {each}") for each in health.broken_indexes
    ]
    for setting in health.switched_off:
        harm = "its tables will keep growing" if setting == "autovacuum" else "a power cut can lose or damage runs"
        result.append(("warning", f"the server has {setting} off, so {harm}. Switch it on."))
    if abs(health.seconds_ahead) > _MOST_SKEW_SECONDS:
        skew = f"this machine's clock and the server's are {abs(health.seconds_ahead):.0f} seconds apart"
        result.append(("warning", f"{skew}, and each host judges deadlines by its own. Synchronize them."))
    return [("ok", f"{name} is on PostgreSQL {health.version}, at {health.size / 10**6:.1f} MB"), *result]


async def _templates(runtime: Runtime) -> Result:
    """A plugin or a key may have gone since a template was applied."""
    summaries = await runtime.stored_templates()
    stored = {summary.id for summary in summaries}
    result: Result = []
    for summary in (summary for summary in summaries if summary.is_enabled):
        bodies, graph = runtime.bodies(), (await runtime.startable(summary.id)).graph
        missing = sorted({s.body_key for s in graph.all_steps() if s.body_key and s.body_key not in bodies})
        if missing:
            result.append(("warning", f'"{summary.id}" needs {", ".join(missing)}. List its plugin in stepwell.yaml.'))
        if absent := sorted(set(called_templates(graph)) - stored):
            result.append(("warning", f'"{summary.id}" calls {", ".join(absent)}. Store it with: stepwell apply FILE'))
        try:
            template_from_definition(graph.definition, bodies.catalog)
            bodies.preflight(graph.all_steps())
        except StepwellError as error:
            first = error.problems[0] if isinstance(error, InvalidFileError) else error
            # A workspace needs no agent until someone wants a built-in that asks one.
            if not summary.is_built_in or isinstance(error, InvalidFileError):
                result.append(("error", f'"{summary.id}" cannot run: {first}'))
    result += [("warning", fault) for fault in await unset_secrets(runtime)]
    return result or [("ok", f"{len(summaries)} stored")]


async def _runs(runtime: Runtime) -> Result:
    unfinished = await runtime.stores.history.newest(limit=None, statuses=OPEN) if runtime.has_database else []
    now = runtime.clock.now()
    behind = await runtime.stores.admission.queued() if unfinished else {}
    queued = {run_id for queue in behind.values() for run_id in queue}
    stalled = [
        run.id
        for run in unfinished
        if run.id not in queued
        and (run.status is not Status.SUSPENDED or (run.wake_at or now + 1) <= now)
        and not runtime.is_driven(run)
    ]
    if not stalled:
        return [("ok", f"{len(unfinished)} unfinished, and none is stalled")]
    named = ", ".join(stalled[:_MOST_NAMED]) + (" and more" if len(stalled) > _MOST_NAMED else "")
    held_up = len({run_id for holder in stalled for run_id in behind.get(holder, ())})
    named += f", and {held_up} more cannot start before that" if held_up else ""
    return [("warning", f"no process drives {named}. Continue with: stepwell resume")]


async def _workers(runtime: Runtime) -> Result:
    """Of the default queue, and of each that an enabled template names or a step waits for."""
    try:
        link = runtime.link
    except InvalidFileError:
        return []
    if link is None:
        with suppress(StoreError):  # The check of the database has said so.
            if runtime.has_database:
                refuse_if_on_temporal(runtime.stores)
        return []
    connection, wanted = await link.connect(), {(DEFAULT_QUEUE, None), *await link.hand_overs.awaited_queues()}
    for summary in (summary for summary in await runtime.stored_templates() if summary.is_enabled):
        wanted |= {(step.queue, None) for step in (await runtime.startable(summary.id)).graph.all_steps() if step.queue}
    result: Result = []
    for queue, host in sorted(wanted, key=str):
        what = f'the queue "{queue}"' + (f" on the host {host}" if host else "")
        if await connection.has_worker(queue, host):
            result.append(("ok", f"one has asked for work from {what} in the last five minutes"))
        else:
            result.append(("warning", f"none asks for work from {what}. Start one: stepwell worker --queue {queue}"))
    return result
