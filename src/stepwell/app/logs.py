"""Reads the logs of a run's steps, and follows them."""

import codecs
from collections.abc import AsyncIterator
from dataclasses import dataclass

from stepwell.app.log_reading import LOGS_AT_A_TIME, ReadOn, logs_from
from stepwell.app.lookup import NotStartedError, find_run, find_step, read_history
from stepwell.app.runtime import Runtime
from stepwell.core.records import RunRecord, StepKey, step_path
from stepwell.domain.history import RunHistory

_FOLLOW_POLL_MS = 200


@dataclass(frozen=True, slots=True)
class LogPiece:
    """Some of one step's log."""

    step: str
    """The step path."""
    text: str


async def read_logs(runtime: Runtime, run: RunRecord, path: str | None, *, follow: bool) -> AsyncIterator[LogPiece]:
    reader = _Reader(runtime)
    prefix = "".join((path or "").rpartition("/")[:2])
    while True:
        # Asked first, so that the last pass sees all that was written before the end.
        is_going = follow and runtime.is_driven(await find_run(runtime, run.root_id))
        try:
            run_id, key = (run.id, None) if path is None else await find_step(runtime, run.id, path)
        except NotStartedError:
            if not is_going:
                raise
        else:
            history = await read_history(runtime, run_id)
            async for piece in reader.news(history, key, prefix):
                yield piece
            subject = history.run if key is None else history.records.get(key)
            if not is_going or (subject is not None and subject.status.has_ended):
                return
        await runtime.clock.sleep(_FOLLOW_POLL_MS)


class _Reader:
    """Remembers how far it has read each log, and does not look again at steps whose result is final."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._cursors: dict[str, _Cursor] = {}
        self._finished: set[str] = set()

    async def news(self, history: RunHistory, only: StepKey | None, prefix: str) -> AsyncIterator[LogPiece]:
        begun = (key for key, each in history.records.items() if each.attempts and only in (None, key, (key[0], None)))
        wanted = [(key, path) for key in begun if (path := prefix + step_path(key)) not in self._finished]
        wanted.sort(key=lambda each: (history.graph.position[each[0][0]], each[0][1] or 0))
        for first in range(0, len(wanted), LOGS_AT_A_TIME):
            some = wanted[first : first + LOGS_AT_A_TIME]
            cursors = {key: self._cursors.pop(path, _Cursor(key)) for key, path in some}
            read = await logs_from(self._runtime, history.run.id, {key: each.offset for key, each in cursors.items()})
            for key, path in some:
                record = history.records[key]
                while (text := await cursors[key].next_text(read)) is not None:
                    yield LogPiece(path, text)
                if record.child_run_id is not None:
                    child = await read_history(self._runtime, record.child_run_id)
                    async for piece in self.news(child, None, f"{path}/"):
                        yield piece
                if record.stands:
                    self._finished.add(path)
                else:
                    self._cursors[path] = cursors[key]


class _Cursor:
    def __init__(self, key: StepKey) -> None:
        self.offset = 0
        self._key = key
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    async def next_text(self, read: ReadOn) -> str | None:
        data, self.offset = await read(self._key, self.offset)
        return self._decoder.decode(data) if data else None
