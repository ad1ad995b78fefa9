"""A workspace's connection to Temporal, made when it is first needed."""

import asyncio
from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from stepwell.cluster.layout import Layout, Limits
from stepwell.cluster.remote import RemoteEngine
from stepwell.core.durations import parse_duration
from stepwell.core.errors import StepwellError
from stepwell.domain.temporal_config import TemporalConfig
from stepwell.engine.services import Services
from stepwell.store.cluster.hand_overs import SqlHandOvers
from stepwell.store.stores import Stores
from stepwell.store.temporal_server import TemporalServer, join, recorded_server

if TYPE_CHECKING:
    from stepwell.cluster.connection import Connection


class Link:
    def __init__(self, config: TemporalConfig, stores: Stores, environment: Mapping[str, str]) -> None:
        if find_spec("temporalio") is None:
            raise StepwellError("temporal in stepwell.yaml needs an extra. Run: pip install 'stepwell[cluster]'")
        self.hand_overs = SqlHandOvers(stores.database, stores.graphs)
        self._database = stores.database
        self._config = config
        self._server: TemporalServer | None = None
        self._environment = environment
        self._connection: Connection | None = None
        self._lock = asyncio.Lock()

    def engine(self, services: Services) -> RemoteEngine:
        return RemoteEngine(services, self.hand_overs, self.connect)

    async def has_been_left(self) -> bool:
        """Whether the workspace has been taken off the server that this process has connected to."""
        known = await self._database.read(recorded_server)
        return self._server is not None and (known is None or not known.is_the_same_as(self._server))

    async def connect(self) -> "Connection":
        from stepwell.cluster.connection import Connection, connect, namespace_id

        config = self._config
        async with self._lock:
            if self._connection is None:
                client = await connect(config.address, config.namespace, self._environment)
                server = self._server = TemporalServer(await namespace_id(client), config.address, config.namespace)
                await self._database.write(partial(join, server=server))
                heartbeat, host = parse_duration(config.heartbeat_timeout), parse_duration(config.host_timeout)
                limits = Limits(heartbeat, host, config.max_history_events)
                self._connection = Connection(client, Layout(await self.hand_overs.workspace_id(), limits))
        return self._connection
