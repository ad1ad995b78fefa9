"""Turns the engine's commits into traces. Nothing that goes wrong here reaches a run."""

import asyncio
import logging
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from stepwell.app.tracing.lives import Lives
from stepwell.app.tracing.spans import CommitSpans
from stepwell.core.graph import Graph
from stepwell.core.ledger import Changes

if TYPE_CHECKING:
    from stepwell.app.runtime import Runtime
    from stepwell.app.tracing.export import SpanSender

_log = logging.getLogger("stepwell")


class Tracing:
    def __init__(self, runtime: "Runtime", sender: "SpanSender", stint_of: Callable[[str], object]) -> None:
        self._stint_of = stint_of
        self._runtime = runtime
        self._sender = sender
        # Between two drives of a run, another process may have had it.
        self._lives: WeakKeyDictionary[object, Lives | None] = WeakKeyDictionary()

    def __call__(self, graph: Graph, changes: Changes) -> None:
        root_id = changes.run.root_id
        try:
            if (lives := self._lives_if_sampled(root_id)) is not None:
                for span in CommitSpans(graph, changes, lives).ended(self._runtime.clock.now()):
                    self._sender.send(root_id, span)
                lives.save()
        except Exception:
            _log.exception("some spans of run %s are lost", root_id)

    async def close(self) -> None:
        await asyncio.to_thread(self._sender.close)

    def _lives_if_sampled(self, root_id: str) -> Lives | None:
        drive = self._stint_of(root_id)
        assert drive is not None
        if drive not in self._lives:
            # Beside the run's logs, it is pruned with them.
            file = self._runtime.files.logs / root_id / "spans.jsonl"
            self._lives[drive] = Lives(file) if self._sender.is_sampled(root_id) else None
        return self._lives[drive]


def start_tracing(runtime: "Runtime", exporters: Collection[str], stint_of: Callable[[str], object]) -> Tracing | None:
    try:
        from stepwell.app.tracing.export import SpanSender

        return Tracing(runtime, SpanSender(exporters), stint_of)
    except ImportError:
        _log.error("the OTEL_* variables ask for traces, which need an extra. Run: pip install 'stepwell[otel]'")
    except Exception as error:
        _log.error("no traces are sent. Check the OTEL_* variables. The cause: %s", error)
    return None
