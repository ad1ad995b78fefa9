"""Writes what a coding agent does to its step's log and transcript, in the same words for every runner."""

import re

from stepwell.core.errors import shortened
from stepwell.core.masking import SecretMask
from stepwell.core.values import Json, as_text, well_formed
from stepwell.domain.agents import AgentListener
from stepwell.domain.transcripts import Entry, EntryKind, Outcome

_CALL_CHARACTERS = 2000
_RESULT_CHARACTERS = 300
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Usage, and what the program prints beside its protocol, are only for the log.
_KIND_OF_NOTE: dict[str, EntryKind] = {"prompt": "prompt", "agent": "note", "wait": "note"}
# How an OS sandbox shows in the output of a command: on Linux, and on macOS.
_SANDBOX_ERRORS = ("read-only file system", "erofs", "operation not permitted")


class Transcript:
    def __init__(self, listener: AgentListener, mask: SecretMask) -> None:
        self._listener = listener
        self._mask = mask
        self._said: list[str] = []

    def say(self, piece: str) -> None:
        """Held until the agent does something else: a secret may span pieces, and the caller logs the answer."""
        self._said.append(piece)

    def take_answer(self) -> str:
        """What was said since the last tool call."""
        text, self._said = "".join(self._said), []
        return text

    def flush(self) -> None:
        if text := self.take_answer().strip():
            self._write(f"[says]\n{text}")
            self.record("message", text)

    def tool(self, call_id: str, name: str, arguments: Json, *, is_late: bool = False) -> None:
        """What the agent has said by the time of a late report may already be its answer."""
        if not is_late:
            self.flush()
        self._write(f"[tool] {self.brief(f'{name} {as_text(arguments)}', _CALL_CHARACTERS)}")
        self.record("call", as_text(arguments), self._masked(name), call_id)

    def outcome(self, call_id: str, outcome: Outcome, text: str) -> None:
        self._write(f"[{outcome}] {self.brief(text, _RESULT_CHARACTERS)}")
        self.record(outcome, _COLOUR.sub("", self._masked(text)), call_id=call_id)

    def note(self, label: str, text: str) -> None:
        self._write(f"[{label}] {text}")
        if kind := _KIND_OF_NOTE.get(label):
            self.record(kind, text)

    def record(self, kind: EntryKind, text: str, tool: str | None = None, call_id: str | None = None) -> None:
        self._listener.record(Entry(kind, self._masked(text), tool, call_id))

    def brief(self, text: str, most: int) -> str:
        """Masked before it is reshaped, which would hide a secret from the mask."""
        return shortened(" ".join(_COLOUR.sub("", self._masked(text)).split()), most)

    def _write(self, line: str) -> None:
        self._listener.log(self._masked(line))

    def _masked(self, text: str) -> str:
        return self._mask.text(well_formed(text))


def failure_kind(output: str) -> Outcome:
    return "refused" if any(sign in output.lower() for sign in _SANDBOX_ERRORS) else "error"
