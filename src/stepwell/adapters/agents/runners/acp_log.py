"""Puts an ACP agent's tool calls in the transcript."""

from dataclasses import dataclass

from acp import schema

from stepwell.adapters.agents.runners.transcript import Transcript, failure_kind
from stepwell.core.values import Json, as_text

_CHANGING_KINDS = ("edit", "delete", "move")


@dataclass
class _Call:
    id: str
    title: str
    changes_files: bool
    arguments: Json = ""
    is_logged: bool = False
    is_refused: bool = False


class ToolCallLog:
    """A call arrives in pieces, and is announced before its arguments are complete."""

    def __init__(self, transcript: Transcript, *, is_read_only: bool) -> None:
        self._transcript = transcript
        self._is_read_only = is_read_only
        self._calls: dict[str, _Call] = {}

    def update(self, piece: schema.ToolCallStart | schema.ToolCallProgress) -> None:
        call = self._call(piece)
        if piece.status not in (None, "pending"):
            self._announce(call)
        if piece.status not in ("completed", "failed") or self._calls.pop(piece.tool_call_id).is_refused:
            return
        blocks = [each.content for each in piece.content or () if isinstance(each, schema.ContentToolCallContent)]
        texts = [block.text for block in blocks if isinstance(block, schema.TextContentBlock)]
        output, has_failed = " ".join(texts) or as_text(piece.raw_output or piece.status), piece.status == "failed"
        # A command that fails may still be a call that completes.
        if self._is_read_only and ((has_failed and call.changes_files) or failure_kind(output) == "refused"):
            self._transcript.outcome(call.id, "refused", output)
        else:
            self._transcript.outcome(call.id, "error" if has_failed else "result", output)

    def refusal(self, piece: schema.ToolCallUpdate, reason: str) -> None:
        call = self._call(piece)
        call.is_refused = True
        self._announce(call)
        self._transcript.outcome(call.id, "refused", f"{call.title}: {reason}.")

    def _call(self, piece: schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate) -> _Call:
        new = _Call(piece.tool_call_id, piece.title or "tool", piece.kind in _CHANGING_KINDS)
        call = self._calls.setdefault(new.id, new)
        call.arguments = piece.raw_input or call.arguments
        return call

    def _announce(self, call: _Call) -> None:
        if not call.is_logged:
            call.is_logged = True
            self._transcript.tool(call.id, call.title, call.arguments)
