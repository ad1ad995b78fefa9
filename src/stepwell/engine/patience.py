"""Whether a call of the store waits out an outage of the database's server, or raises `OutageError` at once.

A run that has been stored is patient, and so are its bodies. Anything else is not, until it calls `become_patient`.
A patient call can be cancelled, and gives up by itself soon after `Runtime.pause` or `Runtime.close`.
"""

from contextvars import ContextVar

_IS_PATIENT: ContextVar[bool] = ContextVar("is_patient", default=False)


def become_patient() -> None:
    """For the rest of this task, and in the tasks that it starts from now on."""
    _IS_PATIENT.set(True)


def is_patient() -> bool:
    return _IS_PATIENT.get()
