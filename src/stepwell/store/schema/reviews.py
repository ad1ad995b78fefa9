"""Reviews. Each is pruned with its run."""

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Table, Text

from stepwell.store.schema.base import metadata, partial_index

IS_WAITING = "url IS NULL AND repo IS NOT NULL AND dismissed_at IS NULL"

reviews = Table(
    "reviews",
    metadata,
    Column("run_id", Text, ForeignKey("runs.id"), primary_key=True),
    Column("step_key", Text, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("repo", Text),
    Column("number", BigInteger),
    Column("url", Text),
    *(Column(name, Text, nullable=False) for name in ("title", "verdict", "findings", "report")),
    Column("dismissed_at", BigInteger),
    Index("ix_reviews_by_time", "created_at", "run_id"),
    partial_index("ix_reviews_waiting", "created_at", where=IS_WAITING),
)
