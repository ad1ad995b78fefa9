"""What workers on several machines share."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, Table, Text

from stepwell.store.schema.base import SERIAL, metadata

# One call of a body, from the turn that offers it to the turn that takes its result.
calls = Table(
    "calls",
    metadata,
    Column("position", SERIAL, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("root_id", Text, ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
    Column("run_id", Text, nullable=False),
    Column("step_id", Text, nullable=False),
    Column("item", Integer, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("is_idempotent", Boolean, nullable=False),
    Column("queue", Text, nullable=False),
    Column("host", Text),
    Column("tie", Text, nullable=False),
    Column("stop", Integer, nullable=False),
    Column("worker", Text),
    Column("claimed_at", BigInteger),
    Column("ending", Text),
    Column("wakeups", Text),
    Column("result", Text),
    Index("ix_calls_by_root", "root_id"),
)

# The host that has the files of a root run ("run:ID") or of a space ("space:ID").
homes = Table(
    "homes",
    metadata,
    Column("name", Text, primary_key=True),
    Column("host", Text, nullable=False),
)

# What one process asks of a worker on another host, until it has read the answer.
errands = Table(
    "errands",
    metadata,
    Column("id", Text, primary_key=True),
    Column("asked_at", BigInteger, nullable=False),
    Column("request", Text, nullable=False),
    Column("answer", Text),
)

# The host whose workspace folder a root run's scripts have worked in.
script_hosts = Table(
    "script_hosts",
    metadata,
    Column("root_id", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("host", Text, nullable=False),
)

# The one that the workspace is on, if any. Workflows on two would each take the other's steps for lost.
temporal_server = Table(
    "temporal_server",
    metadata,
    Column("namespace_id", Text, primary_key=True),
    Column("address", Text, nullable=False),
    Column("namespace", Text, nullable=False),
)
