"""Puts what Codex does in the transcript."""

import json
from contextlib import suppress
from pathlib import Path

from stepwell.adapters.agents.runners.program import Message
from stepwell.adapters.agents.runners.transcript import Transcript, failure_kind
from stepwell.core.values import as_text

_NOT_TOOLS = ("userMessage", "hookPrompt", "agentMessage", "plan", "reasoning", "contextCompaction")
_TOOL_ARGUMENTS = ("command", "changes", "arguments", "query", "path")


class CodexLog:
    """A call that is turned down at once never becomes an item. It shows only among the model's raw items."""

    def __init__(self, transcript: Transcript) -> None:
        self._transcript = transcript
        self._logged: set[str] = set()
        self._raw_calls: dict[str, Message] = {}
        self._file: Path | None = None
        self._offset = 0
        self.has_answered = False
        """The last thing that the model did was to answer, so no further call is to come."""

    def item(self, item: Message, *, is_complete: bool) -> None:
        if item["type"] == "agentMessage" and is_complete:
            self._transcript.flush()
            self._transcript.say(item["text"])
            self.has_answered = item.get("phase") != "commentary"
        elif item["type"] in _NOT_TOOLS:
            return
        elif not is_complete:
            self.has_answered = False
            self._logged.add(item["id"])
            arguments = next((item[key] for key in _TOOL_ARGUMENTS if key in item), "")
            self._transcript.tool(item["id"], item.get("tool") or item["type"], arguments)
        else:
            status = item.get("status", "completed")
            output = as_text(item.get("aggregatedOutput") or item.get("error") or item.get("result") or status)
            if status == "completed":
                self._transcript.outcome(item["id"], "result", output)
            else:
                outcome = "refused" if status == "declined" else failure_kind(output)
                self._transcript.outcome(item["id"], outcome, output)

    def raw_item(self, item: Message) -> None:
        if _is_call(item):
            self.has_answered = False
        self._log_if_missed(item)

    def follow(self, session_file: str | None) -> None:
        """A continued thread sends no raw items, but still appends them to its file."""
        if session_file is not None:
            with suppress(OSError):
                self._file, self._offset = Path(session_file), Path(session_file).stat().st_size

    def catch_up(self) -> None:
        """The file is Codex's own business, so what cannot be read in it is passed over."""
        if self._file is None:
            return
        with suppress(OSError), self._file.open("rb") as file:
            file.seek(self._offset)
            while (line := file.readline()).endswith(b"\n"):
                self._offset += len(line)
                with suppress(ValueError, LookupError, TypeError):
                    if (entry := json.loads(line))["type"] == "response_item":
                        self._log_if_missed(entry["payload"])

    def _log_if_missed(self, item: Message) -> None:
        if _is_call(item):
            self._raw_calls[item["call_id"]] = item
        elif (call := self._raw_calls.pop(item.get("call_id", ""), None)) and call["call_id"] not in self._logged:
            output = as_text(item.get("output", "")).split("\nOutput:\n", 1)[-1]
            arguments = call.get("arguments") or call.get("input")
            self._transcript.tool(call["call_id"], call["name"], arguments, is_late=True)
            is_refused = "reject" in output or failure_kind(output) == "refused"
            self._transcript.outcome(call["call_id"], "refused" if is_refused else "result", output)


def _is_call(item: Message) -> bool:
    return item["type"] in ("function_call", "custom_tool_call")
