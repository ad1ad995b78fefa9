"""Whether a call of the store waits out an outage of the database's server, or raises `OutageError` at once.

A run that has been stored is patient, and so are its bodies. Anything else is not, unless it says so:

    stores.database.is_patient = True    # every call of this process
    with patience(False):                # the calls in here, and in the tasks that start here
        await stores.runs.find(run_id)

A patient call can be cancelled, and gives up by itself soon after `Runtime.pause` or `Runtime.close`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_IS_PATIENT: ContextVar[bool] = ContextVar("is_patient")


@contextmanager
def patience(is_patient: bool) -> Iterator[None]:
    token = _IS_PATIENT.set(is_patient)
    try:
        yield
    finally:
        _IS_PATIENT.reset(token)


def become_patient() -> None:
    """For the rest of this task."""
    _IS_PATIENT.set(True)


def is_patient(otherwise: bool) -> bool:
    return _IS_PATIENT.get(otherwise)
