"""Logs and transcripts, wherever they are kept."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, TypeAlias

from stepwell.core.records import StepKey

LogKind: TypeAlias = Literal["log", "transcript"]


class LogName(NamedTuple):
    run_id: str
    key: StepKey
    kind: LogKind = "log"


@dataclass(frozen=True, slots=True)
class Addition:
    """The next bytes that one call of a body has written."""

    name: LogName
    attempt: int
    data: bytes
    is_first: bool = False
    skipped: int = 0
    """How many bytes before these were dropped, as the middle of a log that is past the limit."""


class KeptLog(Protocol):
    """As it was when it was measured. Offsets count all that was ever written, also what is no longer kept."""

    @property
    def size(self) -> int: ...

    @property
    def gap(self) -> range:
        """The offsets that are no longer kept."""

    def read(self, offset: int, most: int = ...) -> tuple[bytes, int]:
        """Some bytes from an offset on, and the offset to go on from. In the gap, the bytes are a note. It blocks."""


def heading_of(kind: LogKind, attempt: int) -> str:
    """What a call's first write comes after. In a transcript, it ends a line that a crash has cut."""
    if kind == "transcript":
        return "\n"
    return f"--- attempt {attempt} ---\n" if attempt > 1 else ""


def note_of_gap(offset: int, kept_from: int) -> tuple[bytes, int]:
    return f"\n[… {kept_from - offset:,} bytes left out …]\n".encode(), kept_from


def read_span(log: KeptLog, start: int, stop: int) -> bytes:
    """Fewer bytes if the log ends before `stop`, or has dropped them since it was measured."""
    data = b""
    while start < stop:
        piece, following = log.read(start, stop - start)
        if not piece or following != start + len(piece):
            break
        data, start = data + piece, following
    return data
