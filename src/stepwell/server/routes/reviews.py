"""Reviews, and publishing them."""

from typing import Annotated

from fastapi import Path, Query
from pydantic import Field, TypeAdapter

from stepwell.core.durations import as_datetime, as_epoch_ms
from stepwell.core.values import Json
from stepwell.domain.reviews import Verdict
from stepwell.server.answers import Answer, Page, Time
from stepwell.server.paging import Cursor, Cursors, Limit
from stepwell.server.routing import ChosenWorkspace, api_router

router = api_router("reviews")

ReviewRun = Annotated[str, Path(description="The id of the run that made it.")]

_CURSORS: Cursors[tuple[int, str]] = Cursors("reviews", TypeAdapter(tuple[Annotated[int, Field(ge=0, lt=2**47)], str]))


class Review(Answer):
    run_id: str
    title: str
    repo: str | None
    """`null`, as is `number`, for a local branch."""
    number: int | None
    verdict: Verdict
    findings: list[dict[str, Json]]
    report: str
    """Markdown, as it is posted."""
    created_at: Time
    url: str | None
    """That of its comment, once it is published."""
    dismissed_at: Time | None
    """When someone chose not to publish it."""


class ReviewPage(Page):
    items: list[Review]


@router.get("/reviews")
async def list_reviews(
    workspace: ChosenWorkspace,
    waiting: Annotated[bool, Query(description="Only those that are still to be published.")] = False,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> ReviewPage:
    """Newest first."""
    place = _CURSORS.read(cursor)
    before = None if place is None else (as_datetime(place[0]), place[1])
    found = await workspace.reviews.newest(limit=limit + 1, before=before, only_waiting=waiting)
    page, next_cursor = _CURSORS.cut(found, limit, lambda each: (as_epoch_ms(each.created_at), each.run_id))
    return ReviewPage(items=Review.each(page), next_cursor=next_cursor)


@router.get("/reviews/{run}")
async def get_review(workspace: ChosenWorkspace, run: ReviewRun) -> Review:
    return Review.of(await workspace.reviews.get(run))


@router.post("/reviews/{run}/publish")
async def publish_review(workspace: ChosenWorkspace, run: ReviewRun) -> Review:
    """Posts it on its pull request. A second call is refused."""
    return Review.of(await workspace.reviews.publish(run))


@router.post("/reviews/{run}/dismiss")
async def dismiss_review(workspace: ChosenWorkspace, run: ReviewRun) -> Review:
    """Takes it off those that wait, and posts nothing. It can still be published."""
    return Review.of(await workspace.reviews.dismiss(run))
