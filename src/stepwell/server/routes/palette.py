"""The bodies that a step can have, with their declarations."""

from dataclasses import asdict
from typing import Literal

from starlette.concurrency import run_in_threadpool

from stepwell.app import palette
from stepwell.core.declaration import BODY_OF_KIND, BodyDeclaration, Catalog
from stepwell.core.values import Json
from stepwell.formats.form_schemas import step_form_schema, template_form_schema, without_links
from stepwell.server.answers import Answer
from stepwell.server.routing import ChosenRuntime, api_router

router = api_router("templates")


class PaletteEntry(Answer):
    """A step to start from."""

    id: str
    """A suggestion, which may be taken in the template."""
    title: str
    summary: str
    category: str
    body_key: str | None
    """Null for an entry that is about when a step runs, such as a join."""
    keys: dict[str, Json]
    """The step's first keys, in their shortest spelling. A blank text is one to fill in."""


class PaletteKey(Answer):
    name: str
    place: Literal["shorthand", "step", "extras"]
    """A shorthand stands on the step too, and picks the body."""
    is_required: bool
    json_schema: dict[str, Json]
    """With no reference, and no branch for null. Keywords that start with `x-` are hints for a form."""


class PaletteBody(Answer):
    key: str
    title: str
    summary: str
    keys: list[PaletteKey] | None
    """Null if it declares none, and so takes any under `extras`."""
    uses: list[str]
    """Those of every step's keys that belong with its own."""


class BodyRule(Answer):
    """Fits a step that has `key`, with `value` unless that is null."""

    key: str
    value: str | None
    body_key: str | None


class Palette(Answer):
    entries: list[PaletteEntry]
    """In the order in which to show them."""
    bodies: list[PaletteBody]
    kind_rules: list[BodyRule]
    """A step has the body of the first of these that fits, else its `bodyKey`, else that of a shorthand."""
    shorthand_rules: list[BodyRule]
    """The first that fits counts."""
    step_schema: dict[str, Json]
    """The keys that every step takes."""
    template_schema: dict[str, Json]
    choices: dict[str, list[str]]
    """The names in stepwell.yaml, for the hint `x-choices`. For `templates` and `repos`, see their own lists."""


@router.get("/palette")
async def get_palette(runtime: ChosenRuntime) -> Palette:
    """What a step can be in this workspace, plugins included, and the keys that it then takes."""
    return await run_in_threadpool(_palette, runtime.bodies().catalog, palette.choices(runtime.config))


def _palette(catalog: Catalog, choices: dict[str, list[str]]) -> Palette:
    return Palette(
        entries=[PaletteEntry(id=each.id, **asdict(each)) for each in palette.entries(catalog)],
        bodies=[_body(each) for each in catalog.values()],
        kind_rules=[BodyRule(key="kind", value=kind, body_key=body) for kind, body in BODY_OF_KIND.items()],
        shorthand_rules=[BodyRule(key=key, value=None, body_key=body) for key, body in palette.shorthands(catalog)],
        step_schema=step_form_schema(catalog),
        template_schema=template_form_schema(),
        choices=choices,
    )


def _body(body: BodyDeclaration) -> PaletteBody:
    return PaletteBody(
        key=body.key,
        title=palette.title_of(body),
        summary=without_links(body.description),
        keys=None if body.config is None else [PaletteKey(**asdict(each)) for each in palette.keys_of(body)],
        uses=list(body.uses),
    )
