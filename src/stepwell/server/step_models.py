"""What the API answers about one step."""

from typing import Literal

from stepwell.core.definition import StepKind
from stepwell.core.statuses import Status
from stepwell.core.values import Json
from stepwell.domain.transcripts import EntryKind
from stepwell.server.answers import Answer, Attempt, Page, Step


class StepOverview(Step):
    """A step, an item or a round, without anything that can be large."""

    label: str | None
    kind: StepKind | None
    """Null inside a called pipeline that has not started."""
    body_key: str | None
    repeats: Literal["items", "rounds"] | None
    """Set for a forEach or a loop as a whole."""
    item_count: int
    has_steps: bool
    """Whether it is a group, or has called a pipeline."""
    log_size: int
    has_transcript: bool


class StepRow(Step):
    """Its error and its reason are cut short, as the previews are."""

    item_preview: str | None
    output_preview: str | None


class StatusCount(Answer):
    status: Status
    count: int


class StepRows(Answer):
    counts: list[StatusCount]
    """Of all, whatever the filter."""
    total: int
    """Of those that pass the filter."""
    items: list[StepRow]


class AttemptPage(Page):
    items: list[Attempt]


class StepInput(Answer):
    values: dict[str, Json]
    """By placeholder. Empty until the step begins."""


class StepValue(Answer):
    has_value: bool
    """Tells no value from null."""
    value: Json


class StateKey(Answer):
    key: str
    written_by: list[str]
    """The last ten at most. Empty for the item or the round of a group around the step."""


class StateKeyPage(Page):
    items: list[StateKey]


class LogRange(Answer):
    offset: int
    """Of its first byte."""
    end: int
    """The offset of what follows."""
    text: str
    size: int
    has_ended: bool
    """Whether the step has. Only a retry adds to its log then."""


class LogMatch(Answer):
    total: int
    offset: int | None
    """Null if there are fewer than `number`."""


class TranscriptEntry(Answer):
    offset: int
    kind: EntryKind
    """A `prompt` goes to the agent, and a `message` comes from it. A `call` has a `result`, an `error` or is
    `refused`. A `note` is about the conversation, and no part of it."""
    text: str
    """For a call, its arguments."""
    characters_left_out: int = 0
    attempt: int | None = None
    agent_id: str | None = None
    thread: str | None = None
    """Tells the conversations of a team apart."""
    tool: str | None = None
    call_id: str | None = None


class TranscriptRange(Answer):
    items: list[TranscriptEntry]
    end: int
    """The offset to go on from, now or later."""
    has_more: bool
    has_ended: bool
