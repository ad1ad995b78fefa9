"""Settles, as a call is claimed, which host has its run's files or runs its scripts."""

from sqlalchemy import Connection, bindparam, select

from stepwell.cluster.ports import Call, Tie
from stepwell.core.explanations import scripts_have_moved
from stepwell.store import homes
from stepwell.store.cluster.reports import add_reports
from stepwell.store.schema.cluster import script_hosts
from stepwell.store.statements import upsert

_OF_SCRIPTS = select(script_hosts.c.host).where(script_hosts.c.root_id == bindparam("root"))
_PUT = upsert(script_hosts, replace=True)


def host_of_scripts(connection: Connection, root_id: str) -> str | None:
    host: str | None = connection.scalar(_OF_SCRIPTS, {"root": root_id})
    return host


def belongs_elsewhere(connection: Connection, call: Call, here: str) -> tuple[str, Tie] | None:
    """Where, and why. Otherwise the call begins here, with all that follows from that."""
    if call.tie in (Tie.FILES, Tie.FIRST_FILES):
        home = homes.settle(connection, homes.of_run(call.root_id), here)
        if call.tie is Tie.FIRST_FILES and home != here:
            return home, Tie.FILES
    elif call.tie is Tie.SCRIPTS and (before := host_of_scripts(connection, call.root_id)) != here:
        # One that was meant for that host has come here because it is gone.
        if before is not None and before != call.host:
            return before, Tie.SCRIPTS
        _PUT.run(connection, [(call.root_id, here)])
        if before is not None:
            add_reports(connection, call, [scripts_have_moved(before, here)])
    return None
