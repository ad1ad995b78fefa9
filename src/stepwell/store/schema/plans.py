"""The tables of plans. They outlive pruned runs, so no foreign key leads to one."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Integer, Table, Text, false

from stepwell.store.schema.base import SERIAL, metadata, partial_index

plans = Table(
    "plans",
    metadata,
    Column("number", SERIAL, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("proposed_by", Text),
    partial_index("ix_plans_by_proposer", "proposed_by", where="proposed_by IS NOT NULL"),
)

plan_revisions = Table(
    "plan_revisions",
    metadata,
    Column("plan", BigInteger, ForeignKey("plans.number"), primary_key=True),
    Column("revision", Integer, primary_key=True),
    Column("status", Text, nullable=False),
    Column("run_id", Text),
    Column("ticket", Text),
    Column("idempotency_key", Text),
    Column("created_at", BigInteger, nullable=False),
    Column("decision", Text, nullable=False),
    Column("problems", Text, nullable=False),
    Column("progress", Text, nullable=False),
    Column("proposal", Text, nullable=False),
    Column("is_waiting", Boolean, nullable=False, server_default=false()),
    partial_index("ix_plan_revisions_waiting", "created_at", where="is_waiting"),
    partial_index("ix_plan_revisions_by_key", "idempotency_key", where="idempotency_key IS NOT NULL", unique=True),
)

# A row goes when its task is decided or its plan is revised, and its run is then woken.
plan_waits = Table(
    "plan_waits",
    metadata,
    Column("plan", BigInteger, ForeignKey("plans.number"), primary_key=True),
    Column("task", Text, primary_key=True),
    Column("run_id", Text, primary_key=True),
)
