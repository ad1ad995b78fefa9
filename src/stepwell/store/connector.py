"""What differs between kinds of database: how a transaction begins, and what an error means."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from stepwell.core.errors import StoreError

ResultT = TypeVar("ResultT")


@dataclass(frozen=True)
class Connector:
    """A database of one kind, ready for use."""

    engine: Engine
    begin_read: str
    begin_write: str
    explain: Callable[[BaseException], str]
    """The message for an error of the driver."""
    connect_impatiently: Callable[[], Connection] | None = None
    """Gives a connection that fails at once where another would wait for a lock."""

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise StoreError(self.explain(error.orig or error)) from error
        except self.engine.dialect.loaded_dbapi.Error as error:
            raise StoreError(self.explain(error)) from error

    @contextmanager
    def transaction(self, connection: Connection, begin: str) -> Iterator[None]:
        driver: Any = connection.connection.driver_connection
        try:
            driver.execute(begin)
            yield
            driver.commit()
        except BaseException:
            with self.errors():
                driver.rollback()
                raise

    def connect(self) -> Connection:
        with self.errors():
            return self.engine.connect()

    def read(self, query: Callable[[Connection], ResultT]) -> ResultT:
        with self.connect() as connection, self.transaction(connection, self.begin_read):
            return query(connection)

    def hang_up_after(self, seconds: float) -> None:
        """From now on, a transaction that takes longer is cut off, if there is a server that could fall silent."""

    def is_present(self, connection: Connection, owner: str) -> bool:
        """Whether the database knows that owner to be alive. If not, it cannot return within the transaction."""
        return False
