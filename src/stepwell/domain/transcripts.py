"""What an agent step said and did, entry by entry. Who speaks is a field, so no text can pose as another speaker."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Outcome: TypeAlias = Literal["result", "error", "refused"]
EntryKind: TypeAlias = Literal["prompt", "message", "call", "note"] | Outcome


@dataclass(frozen=True, slots=True)
class Entry:
    kind: EntryKind
    text: str
    """For a call, its arguments."""
    tool: str | None = None
    call_id: str | None = None
    """Ties an outcome to its call."""
