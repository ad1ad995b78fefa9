"""Dismissed reviews, and indexes of the reviews and plans that wait for a person."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, false, text

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("reviews", Column("dismissed_at", BigInteger))
    op.add_column("plan_revisions", Column("is_waiting", Boolean, nullable=False, server_default=false()))
    op.execute(
        "UPDATE plan_revisions SET is_waiting = TRUE WHERE status IN ('invalid', 'proposed') "
        """OR status IN ('started', 'stopped') AND progress LIKE '%"status":"unapproved"%'"""
    )
    for table, condition in (
        ("reviews", "url IS NULL AND repo IS NOT NULL AND dismissed_at IS NULL"),
        ("plan_revisions", "is_waiting"),
    ):
        where = text(condition)
        op.create_index(f"ix_{table}_waiting", table, ["created_at"], sqlite_where=where, postgresql_where=where)
