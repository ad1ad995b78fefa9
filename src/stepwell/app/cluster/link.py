"""A workspace's connection to Temporal, made when it is first needed."""

import asyncio
from collections.abc import Mapping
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

if TYPE_CHECKING:
    from stepwell.cluster.connection import Connection


class Link:
    def __init__(self, config: TemporalConfig, stores: Stores, environment: Mapping[str, str]) -> None:
        if find_spec("temporalio") is None:
            raise StepwellError("temporal in stepwell.yaml needs an extra. Run: pip install 'stepwell[cluster]'")
        self.hand_overs = SqlHandOvers(stores.database, stores.graphs)
        self._config = config
        self._environment = environment
        self._connection: Connection | None = None
        self._lock = asyncio.Lock()

    def engine(self, services: Services) -> RemoteEngine:
        return RemoteEngine(services, self.hand_overs, self.connect)

    async def connect(self) -> "Connection":
        from stepwell.cluster.connection import Connection, connect

        config = self._config
        async with self._lock:
            if self._connection is None:
                client = await connect(config.address, config.namespace, self._environment)
                heartbeat, host = parse_duration(config.heartbeat_timeout), parse_duration(config.host_timeout)
                limits = Limits(heartbeat, host, config.max_history_events)
                self._connection = Connection(client, Layout(await self.hand_overs.workspace_id(), limits))
        return self._connection
