"""The commands that look after a workspace: prune, backup, migrate, doctor."""

from dataclasses import asdict
from datetime import timedelta
from typing import Annotated

import typer

from stepwell import StepwellError
from stepwell.cli.command import COMPLETED, FAILED, Invocation
from stepwell.cli.output import table
from stepwell.core.durations import parse_duration
from stepwell.core.errors import counted
from stepwell.core.values import encode


async def prune(
    invocation: Invocation,
    older_than: Annotated[
        str | None, typer.Option(metavar="AGE", help="Only runs that ended before, as in 30d.")
    ] = None,
    keep: Annotated[
        int | None, typer.Option(min=0, max=2**31, metavar="N", help="Spare the newest N ended runs.")
    ] = None,
    template: Annotated[str | None, typer.Option(metavar="ID", help="Only runs of this template.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would go, and remove nothing.")] = False,
) -> None:
    """Remove ended runs, and shrink the database."""
    try:
        age = None if older_than is None else timedelta(milliseconds=parse_duration(older_than))
    except ValueError as error:
        raise StepwellError(f"--older-than {error}.") from None
    pruned = await invocation.workspace.upkeep.prune(older_than=age, keep=keep, template_id=template, dry_run=dry_run)
    runs = counted(len(pruned.run_ids), "run")
    sizes = f"from {pruned.database_bytes_before / 10**6:.1f} to {pruned.database_bytes_after / 10**6:.1f} MB"
    has_grown = pruned.database_bytes_after > pruned.database_bytes_before
    freed = "The database will use the room again." if has_grown else f"The database went {sizes}."
    said = f"Would remove {runs}." if dry_run else f"Removed {runs}. {freed}"
    invocation.answer(pruned.to_json, lambda: "\n".join([*(pruned.run_ids if dry_run else ()), said]))


async def backup(
    invocation: Invocation,
    target: Annotated[str, typer.Argument(metavar="PATH", help="A new file, or a folder.")],
) -> None:
    """Copy the database, also while runs go on."""
    path = await invocation.workspace.upkeep.backup(target)
    invocation.answer(lambda: {"file": str(path)}, lambda: str(path))


async def migrate(
    invocation: Invocation,
    to: Annotated[
        str | None, typer.Option(metavar="URL", help="An empty database, as in postgresql://user@host/stepwell.")
    ] = None,
    off_temporal: Annotated[
        bool, typer.Option("--off-temporal", help="Leave the Temporal server, for none or for another.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Leave it even with steps in flight.")] = False,
) -> None:
    """Move the workspace to PostgreSQL, or off Temporal."""
    if (to is None) != off_temporal or (force and not off_temporal):
        raise StepwellError("migrate needs either --to URL, or --off-temporal with or without --force.")
    if to is None:
        held = await invocation.workspace.upkeep.leave_temporal(force=force)
        said = "The workspace is on no Temporal server. Remove or change temporal in each stepwell.yaml."
        more = f" Then continue {counted(held, 'run')} with: stepwell resume" if held else ""
        invocation.answer(lambda: {"runs": held}, lambda: said + more)
        return
    migrated = await invocation.workspace.upkeep.migrate(to)
    rows, runs, logs = sum(migrated.rows.values()), migrated.rows["runs"], migrated.logs
    lines = [
        f"Copied {counted(runs, 'run')} and {counted(logs, 'log')}, and checked all {counted(rows, 'row')}.",
        "Now put this in stepwell.yaml, or the URL in STEPWELL_DATABASE_URL:",
        f"  database: {encode(migrated.database)}",
        *(["Give its password in PGPASSWORD or ~/.pgpass."] if migrated.database != to else []),
        "The SQLite file is as it was, and is no longer used.",
    ]
    invocation.answer(migrated.to_json, lambda: "\n".join(lines))


async def doctor(invocation: Invocation) -> int:
    """Check the machine and the workspace."""
    findings = await invocation.workspace.upkeep.doctor()
    rows = [(finding.status, finding.check, finding.message) for finding in findings]
    invocation.answer(lambda: [asdict(finding) for finding in findings], lambda: table(rows))
    return FAILED if any(finding.status == "error" for finding in findings) else COMPLETED
