"""A template's graph, for drawing."""

from typing import Literal

from starlette.concurrency import run_in_threadpool

from stepwell.app import outlines
from stepwell.app.lookup import find_run, read_outline
from stepwell.app.members import members_of
from stepwell.app.text_outlines import outline_of_text
from stepwell.server import answers, requests
from stepwell.server.routes.streams import ItemCounts, LiveStep
from stepwell.server.routing import ChosenRuntime, RunName, TemplateId, api_router

router = api_router("outlines")


class OutlineEdge(answers.Answer):
    source: str
    target: str
    route: str | None
    """The route on which it is live. A plain edge from a gate has `approved`."""
    after: str | None
    """The entry in the target's `after` that spells it. Null from a start to a step that has no `after`."""


class OutlineRepeat(answers.Answer):
    until: str
    max: int


class OutlineStep(answers.Answer):
    """Each text is cut to one short line."""

    id: str
    """In a text with errors, a step whose id is missing or taken gets another."""
    kind: Literal["trigger", "listen", "router", "forEach", "join", "terminal"]
    body_key: str | None
    label: str | None
    summary: str | None
    """The start of its script, prompt, condition, wait or value."""
    for_each: str | None
    repeat: OutlineRepeat | None
    when: str | None
    routes: list[str] | None
    """Those that it can take. Null if any is possible."""
    called_template_id: str | None
    is_finally: bool
    """The template's `finally` is a last group, with that id and no edges."""
    is_idempotent: bool
    continue_on_fail: bool
    line: int | None
    """Null in a run's outline, and for a template that was stored without a text."""
    group: "OutlineGraph | None"
    """Its own steps."""


class OutlineGraph(answers.Answer):
    steps: list[OutlineStep]
    """In the order of the file."""
    edges: list[OutlineEdge]
    """Only between steps that exist. In a text with errors, they may form a cycle."""


class Outline(OutlineGraph):
    problem: answers.Problem | None
    """Set if the text cannot be parsed, or is past a limit. There are then no steps."""
    run_id: str | None = None
    """Set in a run's outline."""


class GroupMember(LiveStep):
    path: str
    """From the run that was asked for, such as `fix[2]/test`."""


class GroupMembers(answers.Answer):
    items: list[GroupMember]


@router.get("/runs/{run}/outline")
async def get_run_outline(runtime: ChosenRuntime, run: RunName) -> Outline:
    """The steps and edges of the definition that a run or a child run was started with."""
    history = await read_outline(runtime, (await find_run(runtime, run)).id)
    outline = await run_in_threadpool(outlines.outline_of_graph, history.graph, runtime.built_in_catalog)
    return (await _answer(outline)).model_copy(update={"run_id": history.run.id})


@router.get("/runs/{run}/members")
async def list_group_members(runtime: ChosenRuntime, run: RunName) -> GroupMembers:
    """The steps within the run's groups, its `finally`, and the latest round of its loops.

    It covers the first 100 groups that have at most 24 steps and no forEach.
    """
    items = []
    for path, progress in (await members_of(runtime, (await find_run(runtime, run)).id)).items():
        counts = progress.item_counts and ItemCounts(ended=progress.item_counts[0], total=progress.item_counts[1])
        items.append(GroupMember.model_validate(progress.step.to_json() | {"path": path, "itemCounts": counts}))
    return GroupMembers(items=items)


@router.get("/templates/{template}/outline")
async def get_template_outline(runtime: ChosenRuntime, template: TemplateId) -> Outline:
    """The steps and edges of a stored template's current version."""
    stored, catalog = await runtime.stored_template(template), runtime.bodies().catalog
    # Only the text knows lines. Its file's name is not kept, but nearly all JSON is also YAML.
    outline = await run_in_threadpool(outline_of_text, stored.source or "", "stored.yaml", catalog)
    if not outline.steps:
        outline = await run_in_threadpool(outlines.outline_of_graph, stored.graph, catalog)
    return await _answer(outline)


@router.post("/outline")
async def outline_text(runtime: ChosenRuntime, body: requests.TemplateFile) -> Outline:
    """Every step and edge that can be told from a text, whatever its errors. Stores nothing."""
    return await _answer(await run_in_threadpool(outline_of_text, body.source, body.file, runtime.bodies().catalog))


async def _answer(outline: outlines.Outline) -> Outline:
    return await run_in_threadpool(Outline.model_validate, outline, from_attributes=True)
