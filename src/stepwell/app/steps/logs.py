"""One step's log, by byte range. All of this blocks, so call it in a thread."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from stepwell.adapters.step_logs import LogFile, log_size
from stepwell.app.runtime import Runtime
from stepwell.app.steps.places import Place
from stepwell.core.limits import MIB
from stepwell.domain.logs import KeptLog, LogKind, LogName, read_span

_COLOUR = re.compile(r"\x1b\[[0-9;:]*[mK]")
_LONGEST_CHARACTER = 4
_OVERLAP_BYTES = 8192


@dataclass(frozen=True, slots=True)
class Excerpt:
    offset: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class StoredLog:
    """As it was when it was measured. Offsets count all that was ever written, also what is no longer kept."""

    kept: KeptLog
    has_ended: bool

    @classmethod
    def of(cls, runtime: Runtime, place: Place, kind: LogKind = "log") -> Self:
        # The status was read first, so a log that has ended is measured whole.
        name, has_ended = LogName(place.level.run_id or "", place.key, kind), place.record.status.has_ended
        if runtime.is_shared:
            return cls(runtime.stores.logs.measure(place.snapshot.connection, name), has_ended)
        path = runtime.files.path_of(name)
        return cls(LogFile(path, log_size(path) if place.is_stored else 0), has_ended)

    @classmethod
    def transcript_of(cls, runtime: Runtime, place: Place) -> Self:
        return cls.of(runtime, place, "transcript")

    @property
    def size(self) -> int:
        return self.kept.size

    def after(self, offset: int, most: int) -> Excerpt:
        """It ends with a whole line, unless no line ends in it."""
        offset, gap = min(offset, self.size), self.kept.gap
        if offset in gap:
            return self._note(offset, gap)
        floor, ceiling = self._kept_around(offset)
        start = self._character_start(offset, floor)
        data = read_span(self.kept, start, min(start + most, ceiling))
        return self._decoded(start, data[: data.rfind(b"\n") + 1] or data, ceiling)

    def before(self, end: int, most: int) -> Excerpt:
        """It starts with a whole line, unless no line starts in it."""
        end, gap = min(end, self.size), self.kept.gap
        if end - 1 in gap:
            return self._note(gap.start, gap)
        floor, ceiling = self._kept_around(end - 1)
        start = self._character_start(max(end - most, floor), floor)
        data = read_span(self.kept, start, end)
        skipped = 0 if start == floor else data.find(b"\n", 0, -1) + 1
        return self._decoded(start + skipped, data[skipped:], ceiling)

    def pieces(self) -> Iterator[bytes]:
        offset = 0
        while offset < self.size:
            data, offset = self.kept.read(offset)
            if not data:
                return
            yield data

    def find(self, text: str, number: int) -> tuple[int, int | None]:
        """How often a text occurs, whatever its case and colours, and where it does for the `number`th time."""
        wanted, total, found = _folded(text), 0, None
        offset, gap = 0, self.kept.gap
        while wanted and (excerpt := self.after(offset, MIB)).end > offset:
            offset = excerpt.end
            if excerpt.offset in gap:
                continue
            goes_on = not excerpt.text.endswith("\n") and offset not in gap
            overlap = self.after(offset, _OVERLAP_BYTES).text if goes_on else ""
            seen = _folded(excerpt.text) + _folded(overlap)[: len(wanted) - 1]
            count = seen.count(wanted)
            if total < number <= total + count:
                rest = seen.split(wanted, number - total)[-1]
                found = excerpt.offset + _bytes_before(excerpt.text, len(seen) - len(rest) - len(wanted))
            total += count
        return total, found

    def _kept_around(self, offset: int) -> tuple[int, int]:
        gap = self.kept.gap
        if not gap:
            return 0, self.size
        return (0, gap.start) if offset < gap.start else (gap.stop, self.size)

    def _character_start(self, offset: int, floor: int) -> int:
        if offset >= self.size:
            return offset
        for byte in reversed(read_span(self.kept, max(floor + 1, offset - _LONGEST_CHARACTER + 2), offset + 1)):
            if byte & 0xC0 != 0x80:
                break
            offset -= 1
        return offset

    def _decoded(self, start: int, data: bytes, ceiling: int) -> Excerpt:
        """A character that is cut in two is left for the next range, if its other half can come."""
        end, decoder = start + len(data), codecs.getincrementaldecoder("utf-8")("replace")
        text = decoder.decode(data, final=end == ceiling and (self.has_ended or ceiling < self.size))
        return Excerpt(start, end - len(decoder.getstate()[0]), text)

    def _note(self, offset: int, gap: range) -> Excerpt:
        return Excerpt(offset, gap.stop, self.kept.read(offset)[0].decode())


def _folded(text: str) -> str:
    # "İ" is the one letter that grows in lower case, and "ς" the one that depends on its neighbours.
    return _COLOUR.sub("", text).replace("İ", "i").lower().replace("ς", "σ")  # noqa: RUF001


def _bytes_before(text: str, position: int) -> int:
    """`position` counts the characters that are not part of a colour code."""
    for code in _COLOUR.finditer(text):
        if code.start() > position:
            break
        position += len(code[0])
    return len(text[:position].encode())
