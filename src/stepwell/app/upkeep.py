"""The use cases that keep a workspace small and safe."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from stepwell.adapters.removal import remove_tree
from stepwell.app.config import expanded
from stepwell.app.doctor import Finding, examine
from stepwell.app.moving import Migrated, migrate
from stepwell.app.runtime import Runtime
from stepwell.app.sweeping import sweep_this_host
from stepwell.core.durations import as_datetime
from stepwell.core.errors import StepwellError
from stepwell.core.values import Json, well_formed

if TYPE_CHECKING:
    from stepwell.store.connector import Connector

FIRINGS_KEPT_MS = 35 * 24 * 3_600_000
"""Firings are also the memory of webhooks' dedupe keys, which must last 30 days."""

_RUNS_AT_A_TIME = 200
_PAUSE_MS = 5
# A new run may make its folder just before its first commit.
_STRAY_AFTER_MS = 3_600_000


class _Care(Protocol):
    def shrink(self, connector: "Connector") -> None: ...

    def copy_to(self, connector: "Connector", target: Path) -> None: ...


@dataclass(frozen=True)
class Pruned:
    """What `prune` removed, or in a dry run would remove."""

    run_ids: list[str]
    database_bytes_before: int
    database_bytes_after: int

    def to_json(self) -> dict[str, Json]:
        sizes = {"databaseBytesBefore": self.database_bytes_before, "databaseBytesAfter": self.database_bytes_after}
        return {"runIds": self.run_ids, **sizes}


class Upkeep:
    """`workspace.upkeep`. All but `migrate` and `leave_temporal` is safe while other processes run."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def prune(
        self,
        *,
        older_than: timedelta | None = None,
        keep: int | None = None,
        template_id: str | None = None,
        dry_run: bool = False,
    ) -> Pruned:
        """Removes ended runs with their children, logs and folders. Given both limits, a run must be past both."""
        if older_than is None and keep is None:
            raise StepwellError("prune needs to know what may go. Give --older-than 30d, --keep 100, or both.")
        if (keep or 0) < 0 or (older_than is not None and older_than < timedelta()):
            raise StepwellError("prune cannot take a negative age or count. Give zero to remove every ended run.")
        runtime = self._runtime
        if not runtime.has_database:
            return Pruned([], 0, 0)
        if template_id is not None and not await runtime.stores.history.newest(
            limit=1, template_id=well_formed(template_id)
        ):
            await runtime.stored_template(template_id)  # Refuses a name that neither a run nor a template has.
        stores, before = runtime.stores, await asyncio.to_thread(self._database_bytes)
        ended_before = None if older_than is None else runtime.clock.now() - older_than // timedelta(milliseconds=1)
        found = await stores.pruning.candidates(ended_before=ended_before, keep=keep or 0, template_id=template_id)
        # An ended run has a live owner only while that is about to retry it.
        doomed = iter([(run, owner) for run, owner in found.items() if not (owner and runtime.is_alive(owner))])
        if dry_run:
            return Pruned([run_id for run_id, _ in doomed], before, before)
        removed: list[str] = []
        while some := dict(islice(doomed, _RUNS_AT_A_TIME)):
            roots, children = await stores.pruning.remove(some)
            removed += roots
            await asyncio.to_thread(self._remove_folders, [*roots, *children])
            await runtime.clock.sleep(_PAUSE_MS)  # Other writers poll for the lock.
        await stores.firings.forget(runtime.clock.now() - FIRINGS_KEPT_MS)
        await stores.pruning.remove_unused_definitions()
        await self._remove_strays()
        await sweep_this_host(runtime)
        await asyncio.to_thread(self._care().shrink, stores.database.connector)
        return Pruned(removed, before, await asyncio.to_thread(self._database_bytes))

    async def backup(self, target: str | Path) -> Path:
        """Copies the database as it is at one moment, to a new SQLite file or into a folder. Gives the file."""
        runtime = self._runtime
        if not runtime.has_database:
            raise StepwellError(f"{runtime.files.workspace} has no database to back up. Name another with --workspace.")
        stamp = as_datetime(runtime.clock.now()).strftime("%Y%m%d-%H%M%S")
        path = await asyncio.to_thread(_new_file, target, f"stepwell-{stamp}.db")
        try:
            await asyncio.to_thread(self._care().copy_to, runtime.stores.database.connector, path)
        except (OSError, StepwellError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise StepwellError(f"{path}: the backup failed, and nothing was left there: {cause}") from error
        return path

    async def leave_temporal(self, *, force: bool = False) -> int:
        """Stop the workers first. Gives how many runs they had, which the next process or workers continue."""
        from stepwell.store.temporal_server import leave

        runtime = self._runtime
        if not runtime.has_database:
            return 0
        return await runtime.stores.database.write(partial(leave, now=runtime.clock.now(), force=force))

    async def doctor(self) -> list[Finding]:
        """Checks the machine, the configuration, the database, the templates and the runs. Changes none of them."""
        return await examine(self._runtime)

    async def migrate(self, url: str) -> Migrated:
        """Copies the SQLite file and the logs to an empty PostgreSQL database, whole or not at all.

        From then on, the workspace opens only with `database` set.
        """
        return await migrate(self._runtime, url)

    def _care(self) -> _Care:
        if self._runtime.is_shared:
            from stepwell.store import postgres_care

            return postgres_care
        from stepwell.store import sqlite_file

        return sqlite_file

    def _database_bytes(self) -> int:
        if self._runtime.is_shared:
            from stepwell.store.postgres_care import size_of

            return size_of(self._runtime.stores.database.connector)
        database = self._runtime.files.database
        return sum(path.stat().st_size for path in (database, Path(f"{database}-wal")) if path.exists())

    def _remove_folders(self, run_ids: Iterable[str]) -> None:
        for run_id in run_ids:
            for parent in (self._runtime.files.logs, self._runtime.files.run_dirs):
                with suppress(OSError):  # The next prune tries again.
                    remove_tree(parent / run_id)

    async def _remove_strays(self) -> None:
        """What a prune that was cut off left behind."""
        runtime = self._runtime
        names = await asyncio.to_thread(self._old_names, runtime.files.logs, runtime.files.run_dirs)
        await asyncio.to_thread(self._remove_folders, await runtime.stores.pruning.unknown(names))

    def _old_names(self, *parents: Path) -> list[str]:
        latest = (self._runtime.clock.now() - _STRAY_AFTER_MS) / 1000
        names = []
        for folder in (folder for parent in parents for folder in parent.glob("*")):
            with suppress(FileNotFoundError):
                names += [folder.name] if folder.lstat().st_mtime < latest else []
        return names


def _new_file(target: str | Path, default_name: str) -> Path:
    path = expanded(target)
    if path.is_dir() or str(target).endswith("/"):
        path /= default_name
    if path.exists():
        raise StepwellError(f"{path}: this file exists, and a backup never replaces one. Name a new file.")
    if not path.parent.is_dir():
        raise StepwellError(f"{path.parent}: this is not a folder. Create it, or name another place.")
    return path
