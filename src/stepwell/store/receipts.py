"""Tells whether a transaction was committed, when PostgreSQL's answer was lost: each leaves its number in a table.

`pg_xact_status` would not do. After a crash or a failover, the id of a transaction that never reached the disk is given
out again, and the status is then another's.
"""

from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Connection, Date, Index, MetaData, Table, Text, select

_KEPT_DAYS = 30

metadata = MetaData()
_receipts = Table(
    "receipts",
    metadata,
    Column("connection", Text, primary_key=True),
    Column("number", BigInteger, nullable=False),
    Column("day", Date, nullable=False),
    Index("ix_receipts_by_day", "day"),
)


class Receipt(NamedTuple):
    """A connection that has lost an answer is not used again, so its last number stays."""

    connection: str
    number: int

    @property
    def statement(self) -> str:
        """Without parameters, so that it travels with BEGIN."""
        sweep = f"DELETE FROM receipts WHERE day < current_date - {_KEPT_DAYS}; " if self.number == 1 else ""
        return (
            f"{sweep}INSERT INTO receipts VALUES ('{self.connection}', {self.number}, current_date) "
            "ON CONFLICT (connection) DO UPDATE SET number = excluded.number, day = excluded.day"
        )

    def is_in(self, connection: Connection) -> bool:
        last: int | None = connection.scalar(select(_receipts.c.number).filter_by(connection=self.connection))
        return last == self.number
