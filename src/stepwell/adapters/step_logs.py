"""A step's log on disk: its start in one file, and past the limit its end in numbered pieces beside it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

from stepwell.core import limits
from stepwell.domain.logs import heading_of, note_of_gap

_PIECE_BYTES = limits.MIB


class LogWriter:
    """Makes its file only once there is something to write. A full disk costs the log, never the step."""

    def __init__(self, locate: Callable[[], Path], heading: str = "") -> None:
        self._locate = locate
        self._heading = heading
        self._file: FileIO | None = None
        self._offset: int | None = None
        self._room = 0
        self._is_closed = False
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        """Of the log, as of this writer's last write."""
        return self._offset or 0

    def write(self, text: str) -> None:
        with self._lock, suppress(OSError):
            if self._heading:
                text, self._heading = _line_end(self._locate()) + self._heading + text, ""
            data = memoryview(text.encode())
            while data and not self._is_closed:
                if self._file is None or not self._room:
                    self._file = self._open_next()
                written = self._file.write(data[: self._room])
                self._offset = (self._offset or 0) + written
                self._room -= written
                data = data[written:]

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._file is not None:
                self._file.close()

    def _open_next(self) -> FileIO:
        if self._file is not None:
            self._file.close()
        head = self._locate()
        if self._offset is None:
            self._offset = log_size(head)
        path, start, capacity = _place_of(head, self._offset)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path != head:
            path.with_name(str(int(path.name) - limits.LOG_END_BYTES // _PIECE_BYTES - 1)).unlink(missing_ok=True)
        file = FileIO(path, "a")
        self._room = capacity - start
        return file


class StepLogs:
    """A step's log, and beside it its transcript, which is kept in the same way."""

    def __init__(self, log: LogWriter, locate_transcript: Callable[[], Path]) -> None:
        self.write = log.write
        self._log = log
        self._transcript = LogWriter(locate_transcript, heading_of("transcript", 1))

    def transcribe(self, line: str) -> None:
        self._transcript.write(f"{line}\n")

    def close(self) -> None:
        self._log.close()
        self._transcript.close()


@dataclass(frozen=True, slots=True)
class LogFile:
    head: Path
    size: int

    @property
    def gap(self) -> range:
        return range(limits.LOG_END_BYTES, self.size - limits.LOG_END_BYTES)

    def read(self, offset: int, most: int = _PIECE_BYTES) -> tuple[bytes, int]:
        return read_log(self.head, offset, most)


def read_log(head: Path, offset: int, most: int = _PIECE_BYTES) -> tuple[bytes, int]:
    """Some bytes from an offset on, and the offset to go on from. No bytes means that this is the end so far."""
    if offset >= limits.LOG_END_BYTES and offset < (kept_from := log_size(head) - limits.LOG_END_BYTES):
        return note_of_gap(offset, kept_from)
    path, start, _ = _place_of(head, offset)
    try:
        with path.open("rb") as file:
            file.seek(start)
            data = file.read(most)
    except FileNotFoundError:
        data = b""
    return data, offset + len(data)


def _line_end(head: Path) -> str:
    """What it takes for the next write to start a line."""
    last_byte, _ = read_log(head, max(log_size(head) - 1, 0))
    return "" if last_byte in (b"", b"\n") else "\n"


def _place_of(head: Path, offset: int) -> tuple[Path, int, int]:
    """The file that holds an offset, the position in it, and its capacity."""
    if offset < limits.LOG_END_BYTES:
        return head, offset, limits.LOG_END_BYTES
    piece, start = divmod(offset - limits.LOG_END_BYTES, _PIECE_BYTES)
    return head.with_suffix(".end") / str(piece), start, _PIECE_BYTES


def log_size(head: Path) -> int:
    """Of all that was ever written."""
    last = max(head.with_suffix(".end").glob("[0-9]*"), key=lambda piece: int(piece.name), default=None)
    if last is not None:
        return limits.LOG_END_BYTES + int(last.name) * _PIECE_BYTES + last.stat().st_size
    return head.stat().st_size if head.exists() else 0
