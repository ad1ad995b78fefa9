"""The list of the runs that have to do with a ticket or a space."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, TypeAdapter

from stepwell.core.durations import as_datetime, iso_time
from stepwell.core.records import RunRecord
from stepwell.server.answers import Answer, Page, RunStatus, Time
from stepwell.server.paging import Cursors, Serial

RELATED_CURSORS: Cursors[tuple[int, str]] = Cursors(
    "related runs", TypeAdapter(tuple[Serial, Annotated[str, Field(pattern=r"^\w+$")]])
)


class RelatedRun(Answer):
    """A root run, also where only a child of it is concerned."""

    id: str
    template_id: str
    status: RunStatus
    started_at: Time


class RelatedRunPage(Page):
    items: list[RelatedRun]


def related_page(found: Sequence[RunRecord], limit: int) -> RelatedRunPage:
    page, next_cursor = RELATED_CURSORS.cut(found, limit, lambda run: (run.created_at, run.id))
    return RelatedRunPage(items=[_related(run) for run in page], next_cursor=next_cursor)


def _related(run: RunRecord) -> RelatedRun:
    facts = {"id": run.id, "template_id": run.template_id, "status": run.status.value}
    return RelatedRun.model_validate(facts | {"started_at": iso_time(as_datetime(run.created_at))})
