"""Wires a workspace's parts together, each when it is first needed."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, cast

from stepwell.adapters.files import WorkspaceFiles
from stepwell.adapters.presence import FilePresence
from stepwell.adapters.system import RandomIds, SystemClock
from stepwell.app.config import CONFIG_FILE, WorkspaceConfig, read_config
from stepwell.app.database_url import find_database_url, with_its_password
from stepwell.app.opening import note_file, open_database, write_note
from stepwell.app.plugins import load_plugins
from stepwell.app.shared_logs import SharedLogs
from stepwell.app.shipped import Shipped
from stepwell.app.temporal_membership import refuse_if_on_temporal
from stepwell.app.tracing.settings import HEADER_VARIABLES, wanted_exporters
from stepwell.core.declaration import Catalog
from stepwell.core.durations import parse_duration
from stepwell.core.errors import NotFoundError, StoreError, shortened, suggestion
from stepwell.core.graph import Graph, Startable
from stepwell.core.ledger import Changes
from stepwell.core.masking import SecretMask
from stepwell.core.records import RunRecord, Signal, is_on_temporal
from stepwell.core.values import well_formed
from stepwell.domain.agents import AgentDispatchPort
from stepwell.domain.templates import StoredTemplate, TemplateSummary
from stepwell.domain.triggers import Firing
from stepwell.engine.base import Drive, Engine, Underway
from stepwell.engine.engine import PipelineEngine
from stepwell.engine.ports import HomeOf
from stepwell.engine.registry import PipelineBodyRegistry
from stepwell.engine.services import Services, Settings

if TYPE_CHECKING:
    from stepwell.app.cluster.link import Link
    from stepwell.app.hosted_runs import HostedRuns
    from stepwell.app.tracing.listener import Tracing
    from stepwell.store.postgres_presence import PostgresPresence
    from stepwell.store.stores import Stores


@dataclass(frozen=True)
class BuiltIns:
    registry: PipelineBodyRegistry
    agents: AgentDispatchPort
    home_of: HomeOf


class Runtime:
    """Checking a file opens no database, and reading a run needs neither `stepwell.yaml` nor a plugin."""

    def __init__(
        self, folder: Path, environment: Mapping[str, str], wire: "Callable[[Runtime, WorkspaceConfig], BuiltIns]"
    ) -> None:
        self._wire = wire
        self.environment = dict(environment)
        self.files = WorkspaceFiles(folder)
        self.shared_logs = SharedLogs(self.files)
        self.clock = SystemClock()
        self.presence = FilePresence(self.files.owners)
        self.listeners: list[Callable[[Graph, Changes], None]] = []
        self.firing_listeners: list[Callable[[Firing], None]] = []
        self.on_news: Callable[[], None] = lambda: None
        """Called when this process has stored something that a server in it should act on now."""
        self.linger_ms: int | None = None
        self.is_traced = True
        """Whether the OTEL_* variables of this process apply to its runs."""
        self._tracing: Tracing | None = None
        self.shipped = Shipped(lambda: self.built_in_catalog)
        self.is_paused = self._has_plugins = self._is_seeded = False

    @cached_property
    def config(self) -> WorkspaceConfig:
        return read_config(self.files.workspace)

    @cached_property
    def mask(self) -> SecretMask:
        listed = [*self.config.secrets, *HEADER_VARIABLES]
        mask = with_its_password(SecretMask(listed, self.config.not_secrets), self.database_url)
        return mask.covering(self.environment)

    @cached_property
    def built_in_catalog(self) -> Catalog:
        return self._wire(self, WorkspaceConfig.model_construct()).registry.catalog

    @cached_property
    def built_ins(self) -> BuiltIns:
        return self._wire(self, self.config)

    def bodies(self) -> PipelineBodyRegistry:
        """Loads the plugins, the first time."""
        if not self._has_plugins:
            load_plugins(self.built_ins.registry, self.files.workspace, self.config.plugins)
            self._has_plugins = True
        return self.built_ins.registry

    @cached_property
    def database_url(self) -> str | None:
        """Of PostgreSQL. It may hold a password."""
        return find_database_url(self.files.workspace, self.environment)

    @property
    def is_shared(self) -> bool:
        """Whether other machines may use the database."""
        return self.database_url is not None

    @property
    def has_database(self) -> bool:
        """Commands that only read ask first, so that they make no workspace of a folder that is none."""
        try:
            is_open_or_shared = "stores" in vars(self) or self.is_shared or note_file(self.files).exists()
            return is_open_or_shared or bool(self.files.database.stat())
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError as error:
            fix = "Run this as the user who owns it, or have them give you read and write access."
            raise StoreError(f"{self.files.data}: cannot be read: {error.strerror}. {fix}") from None

    @cached_property
    def stores(self) -> "Stores":
        from stepwell.store.stores import Stores

        with self._writing_the_folder():
            # With only the URL set, reading makes no workspace of a folder that is none.
            if not self.is_shared or self.files.data.exists() or (self.files.workspace / CONFIG_FILE).exists():
                self.files.create()
            stores = Stores(open_database(self.files, self.database_url))
        if self.is_shared:
            self.shared_logs.send_to(stores)
        return stores

    @contextmanager
    def _writing_the_folder(self) -> Iterator[None]:
        try:
            yield
        except FileExistsError:
            raise StoreError(f"{self.files.data}: this is not a folder. Move it away.") from None
        except OSError as error:
            why = " Even reading needs that, to take the database's locks." if self.has_database else ""
            fix = "Make it a writable folder with free space, or choose another with --workspace."
            raise StoreError(f"{self.files.data}: cannot be written: {error.strerror}.{why} {fix}") from None

    @cached_property
    def ownership(self) -> "FilePresence | PostgresPresence":
        """Who owns runs and is alive, on any host. `presence` is of this folder alone, and tracks the scripts."""
        if not self.is_shared:
            return self.presence
        from stepwell.store.postgres import PostgresConnector
        from stepwell.store.postgres_presence import PostgresPresence

        connector = self.stores.database.connector
        assert isinstance(connector, PostgresConnector)
        return PostgresPresence(connector, self.presence, self.files, lambda: cast(PipelineEngine, self.engine))

    @cached_property
    def link(self) -> "Link | None":
        """To Temporal, if the workspace is on it."""
        if self.config.temporal is None:
            return None
        from stepwell.app.cluster.link import Link

        return Link(self.config.temporal, self.stores, self.environment)

    @cached_property
    def engine(self) -> Engine[Underway]:
        if self.link is None:
            refuse_if_on_temporal(self.stores)
        suspension_limit = parse_duration(self.config.suspended_step_timeout)
        settings = Settings(self.config.max_concurrent_steps, suspension_limit, linger_ms=self.linger_ms)
        stores, hosted = self.stores, self.hosted_runs
        if self.database_url is not None and not note_file(self.files).exists():
            with self._writing_the_folder():
                self.files.create()
                write_note(self.files, self.database_url, {})
        ports = (hosted or stores.runs, self.clock, RandomIds(), self.ownership, hosted or self.files)
        services = Services(
            *ports, self.built_ins.registry, self.mask, settings, self.listeners, self.built_ins.home_of
        )
        engine: Engine[Underway] = PipelineEngine(services) if self.link is None else self.link.engine(services)
        if self.is_paused:
            engine.pause()
        if self.link is None:
            self.trace_by(self.drive_of)
        return engine

    @cached_property
    def hosted_runs(self) -> "HostedRuns | None":
        """Takes the place of the store and the files for the embedded engine, on a shared database."""
        if not self.is_shared or self.link is not None:
            return None
        from stepwell.app.hosted_runs import HostedRuns

        return HostedRuns(self.stores, self.files, self.shared_logs)

    async def flush_logs(self) -> None:
        """Returns once all that bodies have written so far is stored. It waits an outage out."""
        await self.shared_logs.flush()

    def trace_by(self, stint_of: Callable[[str], object]) -> None:
        """`stint_of` gives an object that lives for as long as this process alone changes a root run."""
        if self.is_traced and (exporters := wanted_exporters(os.environ)):
            from stepwell.app.tracing.listener import start_tracing

            self._tracing = start_tracing(self, exporters, stint_of)
            if self._tracing is not None:
                self.listeners.append(self._tracing)

    def drive_of(self, run_id: str) -> Drive | None:
        """Set while this process drives the run."""
        return self.engine.drives.get(run_id) if "engine" in vars(self) else None

    def is_driven(self, root: RunRecord) -> bool:
        if "engine" in vars(self):
            return self.engine.is_driven(root)
        return root.owner is not None and self.is_alive(root.owner)

    def is_alive(self, owner: str) -> bool:
        return is_on_temporal(owner) or self.ownership.is_alive(owner)

    async def send(self, root_id: str, signal: Signal) -> bool:
        was_stored = await (
            self.engine.send(root_id, signal) if "engine" in vars(self) else self.stores.runs.send(signal)
        )
        self.on_news()
        return was_stored

    async def seeded_stores(self) -> "Stores":
        """For whatever touches stored templates or triggers. A run from a file does not pay for seeding."""
        stores = self.stores
        if not self._is_seeded:
            if not self.shipped.fingerprints.items() <= (await stores.templates.last_shipped()).items():
                await stores.templates.seed(self.shipped.seeds(), self.clock.now())
            self._is_seeded = True
        return stores

    async def stored_templates(self) -> list[TemplateSummary]:
        if self.has_database:
            return await (await self.seeded_stores()).templates.all()
        return [self.shipped.as_stored(template_id).summary for template_id in self.shipped.sources]

    async def stored_template(self, template_id: str) -> StoredTemplate:
        template_id = well_formed(template_id)
        if self.has_database:
            stored = await (await self.seeded_stores()).templates.find(template_id)
        else:
            stored = self.shipped.as_stored(template_id) if template_id in self.shipped.sources else None
        if stored is None:
            known = [each.id for each in await self.stored_templates()]
            fix = suggestion(template_id, known, "Store one with: stepwell apply FILE")
            raise NotFoundError(f'there is no stored template "{shortened(template_id)}". {fix}')
        return stored

    async def startable(self, template_id: str) -> Startable:
        stored = await self.stored_template(template_id)
        return Startable(stored.graph, stored.summary.version, stored.summary.is_enabled)

    def pause(self, *, force: bool) -> None:
        self.is_paused = True
        if "stores" in vars(self):
            self.stores.database.stop_waiting(force=force)
        if "engine" in vars(self):
            self.engine.pause(force=force)

    async def close(self) -> None:
        if "stores" in vars(self):
            self.stores.database.stop_waiting()
        try:
            if "engine" in vars(self):
                await self.engine.close()
                del self.engine
            await self.shared_logs.close()
            vars(self).pop("link", None)
        finally:
            if "ownership" in vars(self):
                vars(self).pop("ownership").close()
            if "stores" in vars(self):
                self.stores.close()
                del self.stores
                vars(self).pop("hosted_runs", None)
        self.presence.close()
        if (tracing := self._tracing) is not None:
            self._tracing = None
            self.listeners[:] = [each for each in self.listeners if each is not tracing]
            await tracing.close()
