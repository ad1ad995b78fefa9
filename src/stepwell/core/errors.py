"""Errors that are meant for people: each message says where, what, and what to do."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from typing import Literal, TypeAlias

Location: TypeAlias = tuple[str | int, ...]
"""The keys and list positions that lead from the top of a document to one value."""

# Keeps a file with thousands of wrong names from costing thousands of full comparisons.
_MOST_CANDIDATES = 200


class StepwellError(Exception):
    """An expected error. Its message is complete, so it is shown without a traceback."""


class StoreError(StepwellError):
    """The workspace's database could not be read or written."""


class OutageError(StoreError):
    """The database's server cannot be reached, which may pass by itself."""


class NotFoundError(StepwellError):
    """What was named does not exist."""


class ConflictError(StepwellError):
    """What was asked for cannot be done in the state that things are in."""


class MissingHereError(StepwellError):
    """This machine lacks a key, a program or a package, which another may have."""


class StepError(StepwellError):
    """Fails a step for a cause that another attempt would meet again, so it is not retried."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One finding about a template or a configuration file."""

    message: str
    location: Location = ()
    severity: Literal["error", "warning"] = "error"
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        label = "warning: " if self.severity == "warning" else ""
        text = f"{place}: {label}{self.message}" if place else f"{label}{self.message}"
        # A message quotes the file, whose text must not break the line, hide itself or steer a terminal.
        return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class InvalidFileError(StepwellError):
    """A template or a configuration file was refused. `problems` holds every finding."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = tuple(problems)


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known name that `name` most likely misspells."""
    by_folded = {_folded(candidate): candidate for candidate in islice(known, _MOST_CANDIDATES)}
    matches = get_close_matches(_folded(name), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def suggestion(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """The sentence that ends a message about an unknown name."""
    match = nearest(name, known)
    return f'Did you mean "{match}"?' if match is not None else otherwise


def listed(keys: Iterable[str], most: int = 10) -> str:
    names = [shortened(key) for key in islice(keys, most + 1)]
    return ", ".join(names[:most]) + ", …" * (len(names) > most) or "no keys"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _folded(name: str) -> str:
    return name[:64].lower().replace("_", "")
