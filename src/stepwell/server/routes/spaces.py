"""Spaces and their messages."""

from datetime import datetime
from typing import Annotated

from fastapi import Path, Query
from pydantic import AwareDatetime, Field, TypeAdapter

from stepwell.app.relations import Relations
from stepwell.server import space_models as models
from stepwell.server.answers import ProblemDetails
from stepwell.server.paging import Cursor, Cursors, Limit, Serial
from stepwell.server.related_runs import RELATED_CURSORS, RelatedRunPage, related_page
from stepwell.server.routing import ChosenRuntime, ChosenWorkspace, api_router

router = api_router("spaces")

SpaceName = Annotated[str, Path(description="A space's id, any unique start of one, or `last`.", examples=["last"])]

_SPACE_CURSORS: Cursors[tuple[datetime, str]] = Cursors(
    "spaces", TypeAdapter(tuple[AwareDatetime, Annotated[str, Field(pattern=r"^\w+$")]])
)
_MESSAGE_CURSORS: Cursors[int] = Cursors("messages", TypeAdapter(Serial))
_NEWEST_CURSORS: Cursors[int] = Cursors("newest messages", TypeAdapter(Serial))


@router.get("/spaces")
async def list_spaces(workspace: ChosenWorkspace, limit: Limit = 50, cursor: Cursor = None) -> models.SpacePage:
    """Newest first."""
    rest = await workspace.spaces.newest(limit=limit + 1, before=_SPACE_CURSORS.read(cursor))
    items, next_cursor = _SPACE_CURSORS.cut(rest, limit, lambda each: (each.created_at, each.id))
    return models.SpacePage(items=models.Space.each(items), next_cursor=next_cursor)


@router.get("/spaces/{space}")
async def get_space(workspace: ChosenWorkspace, space: SpaceName) -> models.Space:
    """A space with its checkouts."""
    return models.Space.of(await workspace.spaces.get(space))


@router.delete("/spaces/{space}")
async def delete_space(
    workspace: ChosenWorkspace,
    space: SpaceName,
    force: Annotated[bool, Query(description="Even if work is lost, or an unfinished run uses it.")] = False,
) -> models.Space:
    """Frees its worktrees and deletes its messages. A branch with commits on it stays."""
    return models.Space.of(await workspace.spaces.delete(space, force=force))


@router.get("/spaces/{space}/runs")
async def list_space_runs(
    runtime: ChosenRuntime, space: SpaceName, limit: Limit = 50, cursor: Cursor = None
) -> RelatedRunPage:
    """The run that opened it, and those that wrote in it. Newest first."""
    return related_page(await Relations(runtime).runs_in_space(space, limit + 1, RELATED_CURSORS.read(cursor)), limit)


@router.get("/spaces/{space}/messages")
async def list_messages(
    workspace: ChosenWorkspace,
    runtime: ChosenRuntime,
    space: SpaceName,
    after: Annotated[int, Query(ge=0, le=2**53, description="Only those with a higher `position`.")] = 0,
    newest_first: Annotated[bool, Query(alias="newestFirst")] = False,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> models.MessagePage:
    """Oldest first, by default."""
    cursors = _NEWEST_CURSORS if newest_first else _MESSAGE_CURSORS
    if newest_first:
        rest = await Relations(runtime).newest_messages(space, limit + 1, after, cursors.read(cursor))
    else:
        rest = await workspace.spaces.messages(space, limit=limit + 1, after=max(after, cursors.read(cursor) or 0))
    items, next_cursor = cursors.cut(rest, limit, lambda each: each.position)
    return models.MessagePage(items=models.Message.each(items), next_cursor=next_cursor)


@router.post(
    "/spaces/{space}/messages",
    status_code=201,
    responses={502: {"model": ProblemDetails, "description": "It is stored, but Slack gave no answer."}},
)
async def post_message(workspace: ChosenWorkspace, space: SpaceName, body: models.NewMessage) -> models.Message:
    """Also posts to the space's Slack channel."""
    return models.Message.of(await workspace.spaces.post(space, **body.model_dump()))
