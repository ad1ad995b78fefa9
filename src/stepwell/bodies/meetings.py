"""The `meeting.*` bodies."""

from functools import partial

from pydantic import Field

from stepwell.bodies.refusals import result_of
from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Count, Model
from stepwell.core.errors import StepwellError
from stepwell.core.results import StepResult
from stepwell.core.values import Json
from stepwell.domain.meetings import MeetingDraft, MeetingPort, Part
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body


class ClaimConfig(Model):
    meeting_id: str = Field(default="", description="A stored meeting.")
    transcript: str = Field(
        default="",
        description="Text, WebVTT or SRT, for a meeting that is not stored yet.",
        json_schema_extra=hints.MULTILINE,
    )
    title: str = Field(default="", description="Stored with `transcript`.")
    notes: str = Field(
        default="", description="Stored with `transcript`.", json_schema_extra=hints.MULTILINE | hints.RARE
    )
    instructions: str = Field(
        default="", description="Stored with `transcript`.", json_schema_extra=hints.MULTILINE | hints.RARE
    )
    again: bool = Field(default=False, description="Also claims a meeting that has its summary.")
    max_characters: Count = Field(
        default=400_000,
        description="A longer transcript, with its notes, fails the step.",
        json_schema_extra=hints.RARE,
    )


class _OfAMeeting(Model):
    meeting_id: str = Field(description="A stored meeting.")


class SummaryConfig(_OfAMeeting):
    summary: str = Field(description="Text.", json_schema_extra=hints.MULTILINE)


class _ActionItem(Model):
    task: str
    owner: str | None = None
    due: str | None = None


class ActionItemsConfig(_OfAMeeting):
    action_items: list[_ActionItem] = Field(
        description="A list of `{task, owner, due}`; the last two may be null.", json_schema_extra=hints.YAML
    )


class DecisionsConfig(_OfAMeeting):
    decisions: list[str] = Field(description="A list of texts.", json_schema_extra=hints.YAML)


_CLAIM = BodyDeclaration(
    "meeting.claim",
    "Takes a [meeting](meetings.md) on for this run and outputs it, or says under `refusal` why there is no need.",
    ClaimConfig,
    title="Claim a meeting",
)
_SAVERS: dict[Part, BodyDeclaration] = {
    "summary": BodyDeclaration(
        "meeting.saveSummary", "Replaces a meeting's summary.", SummaryConfig, title="Save a summary"
    ),
    "action_items": BodyDeclaration(
        "meeting.saveActionItems", "Replaces a meeting's action items.", ActionItemsConfig, title="Save action items"
    ),
    "decisions": BodyDeclaration(
        "meeting.saveDecisions", "Replaces a meeting's decisions.", DecisionsConfig, title="Save decisions"
    ),
}


def meeting_bodies(meetings: MeetingPort) -> list[Body]:
    async def claim(ctx: StepContext[ClaimConfig]) -> StepResult:
        return await result_of(_claimed(meetings, ctx))

    async def save(part: Part, ctx: StepContext[_OfAMeeting]) -> StepResult:
        return await result_of(meetings.save(ctx.config.meeting_id, part, ctx.config.model_dump(by_alias=False)[part]))

    return [Body(_CLAIM, claim), *(Body(declaration, partial(save, part)) for part, declaration in _SAVERS.items())]


async def _claimed(meetings: MeetingPort, ctx: StepContext[ClaimConfig]) -> Json:
    config = ctx.config
    draft = MeetingDraft(config.transcript, config.title, config.notes, config.instructions)
    meeting, transcript, refusal = await meetings.claim(
        config.meeting_id, draft, key=ctx.idempotency_key, run_id=ctx.run_id, again=config.again
    )
    if refusal is None and (size := len(transcript) + len(meeting.notes)) > config.max_characters:
        raise StepwellError(
            f"meeting {meeting.id} has {size:,} characters, and one prompt takes {config.max_characters:,}. Add it in "
            f"parts or, if your model can read it all: stepwell run meeting_summary -i meeting_id={meeting.id} "
            f"-i max_characters={size}"
        )
    given = {"title": meeting.title, "notes": meeting.notes, "instructions": meeting.instructions}
    return {"id": meeting.id, **given, "transcript": transcript, "refusal": refusal}
