"""Logs in the database, and the folders that each host has to sweep."""

from typing import Any

from alembic import op
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKeyConstraint,
    Integer,
    LargeBinary,
    PrimaryKeyConstraint,
    Text,
)

revision = "0016"
down_revision = "0015"

_NAME = ("run_id", "step_id", "item", "kind")


def _of_a_log() -> list[Column[Any]]:
    return [Column(name, Integer if name == "item" else Text, nullable=False) for name in _NAME]


def upgrade() -> None:
    op.create_table(
        "logs",
        *_of_a_log(),
        *(Column(name, BigInteger, nullable=False) for name in ("size", "kept_from")),
        Column("last_attempt", Integer, nullable=False),
        Column("ends_a_line", Boolean, nullable=False),
        PrimaryKeyConstraint(*_NAME, name="pk_logs"),
        ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_logs_run_id", ondelete="CASCADE"),
    )
    op.create_table(
        "log_chunks",
        *_of_a_log(),
        *(Column(name, BigInteger, nullable=False) for name in ("start", "batch")),
        Column("data", LargeBinary, nullable=False),
        PrimaryKeyConstraint(*_NAME, "start", name="pk_log_chunks"),
        ForeignKeyConstraint(["run_id"], ["runs.id"], name="fk_log_chunks_run_id", ondelete="CASCADE"),
    )
    op.create_index("ix_log_chunks_by_batch", "log_chunks", ["batch"])
    op.create_table(
        "holdings",
        *(Column(name, Text, nullable=False) for name in ("host", "name")),
        Column("detail", Text),
        PrimaryKeyConstraint("host", "name", name="pk_holdings"),
    )
