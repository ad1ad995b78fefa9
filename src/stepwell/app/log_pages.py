"""Reads logs a page at a time, from a place that a client can hold on to."""

import asyncio
import codecs
from bisect import bisect_right
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field

from stepwell.app.log_reading import LOGS_AT_A_TIME, ReadOn, logs_from
from stepwell.app.lookup import find_step, read_outline
from stepwell.app.runtime import Runtime
from stepwell.core.limits import MIB
from stepwell.core.records import StepKey, StepRecord, step_path

_PAGE_BYTES = MIB
_ITEMS_AT_A_TIME = 1000
_READS_IN_A_TURN = 50

_Natural = Annotated[int, Field(ge=0, le=2**40)]


class RunPlace(BaseModel):
    """How far one run's logs have been read. It stays small, because finished logs are noted as ranges."""

    steps: list[_Natural] = []
    """The edges of the ranges of steps, by position, that are read to their final end: start, stop, start, stop…"""
    items: dict[str, list[_Natural]] = {}
    """The same for the items of each forEach that is not yet in `steps`."""
    offsets: dict[str, _Natural] = {}
    """For each log that is partly read, or may still grow."""


class LogPlace(BaseModel):
    runs: dict[str, RunPlace] = {}


@dataclass(frozen=True, slots=True)
class LogChunk:
    step: str
    offset: int
    """Of its first byte, in that step's log."""
    text: str


@dataclass(frozen=True)
class LogPage:
    chunks: list[LogChunk]
    has_more: bool
    has_ended: bool
    """Whether the run or the step had ended before this page was read."""


class _PageFullError(Exception):
    pass


class LogPager:
    """Moves `place` on as it reads. Steps that are still writing lose nothing between pages."""

    def __init__(self, runtime: Runtime, run_id: str, path: str | None, place: LogPlace) -> None:
        self.place = place
        self._runtime = runtime
        self._run_id = run_id
        self._path = path
        self._subject: tuple[str, StepKey | None] | None = None if path is not None else (run_id, None)
        self._chunks: list[LogChunk] = []
        self._chunks_left = self._bytes_left = 0

    async def locate(self) -> tuple[str, StepKey | None]:
        """Raises `NotStartedError` for an item or a child run that may yet start."""
        self._subject = self._subject or await find_step(self._runtime, self._run_id, self._path or "")
        return self._subject

    async def next_page(self, limit: int) -> LogPage:
        run_id, key = await self.locate()
        self._chunks, self._chunks_left, self._bytes_left = [], limit, _PAGE_BYTES
        try:
            has_ended = await self._walk(run_id, key, "".join((self._path or "").rpartition("/")[:2]))
        except _PageFullError:
            return LogPage(self._chunks, has_more=True, has_ended=False)
        return LogPage(self._chunks, has_more=False, has_ended=has_ended)

    async def _walk(self, run_id: str, only: StepKey | None, prefix: str) -> bool:
        outline = await read_outline(self._runtime, run_id)
        place, positions = self.place.runs.setdefault(run_id, RunPlace()), outline.graph.position
        has_ended = outline.run.status.has_ended
        if only is not None and only[1] is not None:
            found = await self._runtime.stores.history.items(run_id, only[0], first=only[1], most=1)
            await self._visit_items(run_id, prefix, found, place.items.setdefault(only[0], []))
            return has_ended or any(item.status.has_ended for item in found)
        wanted = [record for key, record in outline.records.items() if only in (None, key)]
        unread = [record for record in wanted if not _holds(place.steps, positions[record.key[0]])]
        async for record, read in self._with_logs(run_id, sorted(unread, key=lambda record: positions[record.key[0]])):
            step_id = record.key[0]
            if record.item_count:
                await self._walk_items(run_id, prefix, step_id, place.items.setdefault(step_id, []))
            await self._visit(run_id, prefix, record, read, place.steps, positions[step_id])
            if record.stands:
                place.items.pop(step_id, None)
        return has_ended or (only is not None and any(record.status.has_ended for record in wanted))

    async def _walk_items(self, run_id: str, prefix: str, step_id: str, done: list[int]) -> None:
        first = 0
        while True:
            if (edge := bisect_right(done, first)) % 2 and edge < len(done):
                first = max(first, done[edge])
            items = await self._runtime.stores.history.items(run_id, step_id, first=first, most=_ITEMS_AT_A_TIME)
            await self._visit_items(run_id, prefix, items, done)
            if len(items) < _ITEMS_AT_A_TIME:
                return
            first = (items[-1].key[1] or 0) + 1

    async def _visit_items(self, run_id: str, prefix: str, items: list[StepRecord], done: list[int]) -> None:
        unread = [item for item in items if not _holds(done, item.key[1] or 0)]
        async for item, read in self._with_logs(run_id, unread):
            await self._visit(run_id, prefix, item, read, done, item.key[1] or 0)

    async def _with_logs(self, run_id: str, records: list[StepRecord]) -> AsyncIterator[tuple[StepRecord, ReadOn]]:
        offsets = self.place.runs[run_id].offsets
        for first in range(0, len(records), LOGS_AT_A_TIME):
            some = records[first : first + LOGS_AT_A_TIME]
            begun = {record.key: offsets.get(step_path(record.key), 0) for record in some if record.attempts}
            read = await logs_from(self._runtime, run_id, begun)
            for record in some:
                yield record, read

    async def _visit(
        self, run_id: str, prefix: str, record: StepRecord, read: ReadOn, done: list[int], number: int
    ) -> None:
        offsets, name = self.place.runs[run_id].offsets, step_path(record.key)
        if record.attempts:
            await self._read(read, record.key, prefix + name, offsets)
            if number % _READS_IN_A_TURN == 0:
                await asyncio.sleep(0)
        if record.child_run_id is not None:
            await self._walk(record.child_run_id, None, f"{prefix}{name}/")
        if record.stands:
            _add(done, number)
            offsets.pop(name, None)
            self.place.runs.pop(record.child_run_id or "", None)

    async def _read(self, read: ReadOn, key: StepKey, path: str, offsets: dict[str, int]) -> None:
        name, decoder = step_path(key), codecs.getincrementaldecoder("utf-8")("replace")
        offset = offsets.get(name, 0)
        while True:
            data, offset = await read(key, offset)
            if not data:
                return
            if self._chunks_left <= 0 or self._bytes_left <= 0:
                raise _PageFullError
            if text := decoder.decode(data):
                self._chunks.append(LogChunk(path, offsets.get(name, 0), text))
                self._chunks_left -= 1
                self._bytes_left -= len(data)
                # A character that is cut in two is read again, whole.
                offsets[name] = offset - len(decoder.getstate()[0])


def _holds(edges: list[int], number: int) -> bool:
    return bisect_right(edges, number) % 2 == 1


def _add(edges: list[int], number: int) -> None:
    """Adds a number that is in no range. Where two ranges come to touch, the edge between them goes."""
    for edge in (number, number + 1):
        index = bisect_right(edges, edge)
        if index and edges[index - 1] == edge:
            del edges[index - 1]
        else:
            edges.insert(index, edge)
