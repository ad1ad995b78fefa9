"""What can be added to a template, from the bodies' declarations."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from stepwell.app.config import WorkspaceConfig
from stepwell.core.declaration import BODY_OF_KIND, FLOW, BodyDeclaration, Catalog
from stepwell.core.definition import StepKind
from stepwell.core.hints import EXPRESSION
from stepwell.core.values import Json
from stepwell.domain.agents import DEFAULT_AGENT
from stepwell.domain.roles import ROLES
from stepwell.formats.form_schemas import form_schema, without_links

_BASICS = "Basics"
_NAMESPACES = {
    _BASICS: ("pipeline", "conversation", "team", "human"),
    FLOW: ("flow",),
    "Spaces and messages": ("messaging",),
    "Tickets": ("ticket",),
    "Pull requests": ("forge", "prReview", "digest"),
    "Repositories": ("repos", "code", "skills", "audit", "release"),
    "Meetings": ("meeting",),
    "Plans": ("orchestration",),
}


@dataclass(frozen=True)
class Entry:
    title: str
    summary: str
    keys: dict[str, Json]
    """The step's first keys, without its id. A blank text is one to fill in."""
    category: str = FLOW
    body_key: str | None = None

    @property
    def id(self) -> str:
        return "_".join(word for word in re.findall(r"\w+", self.title.lower()) if word not in ("a", "an")) or "step"


@dataclass(frozen=True)
class Key:
    name: str
    place: Literal["shorthand", "step", "extras"]
    is_required: bool
    json_schema: dict[str, Json]


_SCRIPT = {"script": ""}
_STEPS = {"steps": [{"id": "first", **_SCRIPT}]}
_STRUCTURES = (
    Entry("Router", "Takes the route that a script prints.", {"kind": "router", **_SCRIPT}),
    Entry("For each", "Runs a script for each item of a list.", {"forEach": "", **_SCRIPT}),
    Entry("Loop", "Repeats its steps until a condition holds.", {"repeat": {"until": "", "max": 3}, **_STEPS}),
    Entry("Join", "Brings branches together, and runs if any was taken.", {"kind": "join"}),
    Entry("End", "Marks a proper end of the run.", {"kind": "terminal"}),
)


def entries(catalog: Catalog) -> list[Entry]:
    """By category: the basics and the flow, then the plugins', then the rest."""
    found = [*(entry for body in catalog.values() for entry in _entries_of(body)), *_STRUCTURES]
    own = sorted({entry.category for entry in found} - _NAMESPACES.keys())
    order = list(dict.fromkeys([_BASICS, FLOW, *own, *_NAMESPACES]))
    return sorted(found, key=lambda entry: (order.index(entry.category), entry.keys.get("kind") in BODY_OF_KIND))


def title_of(body: BodyDeclaration) -> str:
    return body.title or _in_words(body.key.rpartition(".")[2]) or body.key


def keys_of(body: BodyDeclaration) -> list[Key]:
    schema = {} if body.config is None else form_schema(body.config)
    return [
        Key(
            name,
            "shorthand" if name in body.implied_by else "step" if name in body.step_keys else "extras",
            name in schema.get("required", ()),
            declared | (EXPRESSION if name in body.expressions else {}),
        )
        for name, declared in schema.get("properties", {}).items()
    ]


def shorthands(catalog: Catalog) -> list[tuple[str, str]]:
    """Each key that picks a body, with that body. Of those that a step has, the first counts."""
    pairs = [(key, body) for body in catalog.values() for key in body.implied_by]
    taken_by_others = {key for body in catalog.values() for key in body.step_keys if key not in body.implied_by}
    pairs.sort(key=lambda pair: (pair[1].implied_kind is StepKind.ROUTER, pair[0] in taken_by_others))
    return [(key, body.key) for key, body in pairs]


def choices(config: WorkspaceConfig) -> dict[str, list[str]]:
    """Only the names: what stands under them may be secret."""
    agents = list(dict.fromkeys([DEFAULT_AGENT, *config.agents, *ROLES]))
    return {"agents": agents, "teams": list(config.teams), "notify": list(config.notify)}


def _entries_of(body: BodyDeclaration) -> Iterator[Entry]:
    category, summary = _category_of(body), without_links(body.description)
    if not body.implied_by:
        kinds = [{"kind": kind.value} for kind, key in BODY_OF_KIND.items() if key == body.key]
        yield Entry(title_of(body), summary, kinds[0] if kinds else {"bodyKey": body.key}, category, body.key)
        return
    keys = {key.name: key for key in keys_of(body)}
    for name in body.implied_by:
        if name in _STEPS:
            yield Entry(title_of(body), summary, _STEPS, category, body.key)
            continue
        needed = [keys[name], *(key for key in keys.values() if key.is_required and key.place == "step")]
        start = {key.name: key.json_schema.get("examples", [""])[0] for key in needed}
        if len(body.implied_by) == 1:
            yield Entry(title_of(body), summary, start, category, body.key)
        else:
            yield Entry(_in_words(name), keys[name].json_schema.get("description", summary), start, category, body.key)


def _category_of(body: BodyDeclaration) -> str:
    namespace = body.key.rpartition(".")[0].partition(".")[0]
    known = (category for category, namespaces in _NAMESPACES.items() if namespace in namespaces)
    return body.category or next(known, _in_words(namespace) or "Plugins")


def _in_words(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[_-]+", " ", name).strip().capitalize()
