"""A workspace's runs are driven by its workers or by the processes that start them, and never by both."""

from typing import TYPE_CHECKING

from stepwell.core.errors import ConflictError

if TYPE_CHECKING:
    from stepwell.store.stores import Stores


def refuse_if_on_temporal(stores: "Stores") -> None:
    from stepwell.store.temporal_server import TO_LEAVE, recorded_server

    if server := stores.database.connector.read(recorded_server):
        raise ConflictError(f"this workspace is on {server}, but stepwell.yaml has no temporal key. Add it. {TO_LEAVE}")
