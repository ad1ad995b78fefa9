"""What workers share, and the hosts that have a run's or a space's files."""

from alembic import op
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKeyConstraint,
    Integer,
    PrimaryKeyConstraint,
    Text,
    UniqueConstraint,
)

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "calls",
        Column("position", BigInteger().with_variant(Integer, "sqlite"), nullable=False),
        *(Column(name, Text, nullable=False) for name in ("id", "root_id", "run_id", "step_id")),
        *(Column(name, Integer, nullable=False) for name in ("item", "attempt")),
        Column("is_idempotent", Boolean, nullable=False),
        Column("queue", Text, nullable=False),
        Column("host", Text),
        Column("tie", Text, nullable=False),
        Column("stop", Integer, nullable=False),
        Column("worker", Text),
        Column("claimed_at", BigInteger),
        *(Column(name, Text) for name in ("ending", "wakeups", "result")),
        PrimaryKeyConstraint("position", name="pk_calls"),
        UniqueConstraint("id", name="uq_calls_id"),
        ForeignKeyConstraint(["root_id"], ["runs.id"], name="fk_calls_root_id", ondelete="CASCADE"),
    )
    op.create_index("ix_calls_by_root", "calls", ["root_id"])
    op.create_table(
        "homes",
        Column("name", Text, nullable=False),
        Column("host", Text, nullable=False),
        PrimaryKeyConstraint("name", name="pk_homes"),
    )
    op.create_table(
        "errands",
        Column("id", Text, nullable=False),
        Column("asked_at", BigInteger, nullable=False),
        Column("request", Text, nullable=False),
        Column("answer", Text),
        PrimaryKeyConstraint("id", name="pk_errands"),
    )
    op.create_table(
        "script_hosts",
        *(Column(name, Text, nullable=False) for name in ("root_id", "host")),
        PrimaryKeyConstraint("root_id", name="pk_script_hosts"),
        ForeignKeyConstraint(["root_id"], ["runs.id"], name="fk_script_hosts_root_id", ondelete="CASCADE"),
    )
    op.create_table(
        "temporal_server",
        *(Column(name, Text, nullable=False) for name in ("namespace_id", "address", "namespace")),
        PrimaryKeyConstraint("namespace_id", name="pk_temporal_server"),
    )
