"""What a database that several hosts share keeps in place of files. On SQLite these tables stay empty."""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from stepwell.store.schema.base import metadata


def _of_a_log() -> list[Column[Any]]:
    return [
        Column("run_id", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
        Column("step_id", Text, primary_key=True),
        Column("item", Integer, primary_key=True),
        Column("kind", Text, primary_key=True),
    ]


# `size` counts all that was ever written. Past the limit, its start is kept, and its end from `kept_from` on.
logs = Table(
    "logs",
    metadata,
    *_of_a_log(),
    Column("size", BigInteger, nullable=False),
    Column("kept_from", BigInteger, nullable=False),
    Column("last_attempt", Integer, nullable=False),
    Column("ends_a_line", Boolean, nullable=False),
)

# `batch` tells a writer that lost its connection whether its commit was made.
log_chunks = Table(
    "log_chunks",
    metadata,
    *_of_a_log(),
    Column("start", BigInteger, primary_key=True),
    Column("batch", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
    Index("ix_log_chunks_by_batch", "batch"),
)

# What a host has to sweep: the folders of a run ("run:ID") or of a space ("space:ID") once that has gone, and a
# space that a cleanup on another host has left to it ("cleanup:ID"). `detail` is the checkouts, or the cleanup's order.
holdings = Table(
    "holdings",
    metadata,
    Column("host", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("detail", Text),
)
