"""Reads an agent step's transcript, which is a line of JSON for each entry."""

import json
from contextlib import suppress
from dataclasses import dataclass

from stepwell.app.steps.logs import StoredLog
from stepwell.core.limits import MIB
from stepwell.core.values import Json
from stepwell.domain.logs import read_span

_PAGE_BYTES = 2 * MIB
"""More than any one entry takes."""


@dataclass(frozen=True, slots=True)
class Entries:
    items: list[dict[str, Json]]
    end: int
    has_more: bool


def read_entries(transcript: StoredLog, offset: int, most: int) -> Entries:
    """A line that a crash or the limit on size has cut is passed over."""
    size, gap = transcript.size, transcript.kept.gap
    if offset in gap:
        text = f"{gap.stop - offset:,} bytes of the transcript are left out here."
        return Entries([{"offset": offset, "kind": "note", "text": text}], gap.stop, has_more=True)
    stop = min(offset + _PAGE_BYTES, gap.start if gap and offset < gap.start else size)
    *lines, unfinished = read_span(transcript.kept, offset, stop).split(b"\n")
    items: list[dict[str, Json]] = []
    for line in lines:
        if len(items) == most:
            return Entries(items, offset, has_more=True)
        with suppress(ValueError):
            if isinstance(entry := json.loads(line), dict) and "kind" in entry:
                items.append(entry | {"offset": offset})
        offset += len(line) + 1
    is_lost = stop < size and (not lines or stop in gap)
    return Entries(items, offset + len(unfinished) if is_lost else offset, has_more=stop < size)
