"""The engine's only extension point."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from pydantic import BaseModel

from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import StepDefinition
from stepwell.core.errors import MissingHereError, StepwellError

BodyFunction: TypeAlias = Callable[[Any], Any]
"""Takes a `StepContext`, sync or async. Returns a `StepResult`, or just the output."""

FunctionT = TypeVar("FunctionT", bound=BodyFunction)

_MARK = "__stepwell_body__"


@dataclass(frozen=True)
class Body:
    declaration: BodyDeclaration
    function: BodyFunction
    preflight: Callable[[StepDefinition], Iterable[str]] | None = None
    """Called before a run is created. Raises `StepwellError` to refuse it, or gives notes for the run to show."""


def body(key: str, *, config: type[BaseModel] | None = None) -> Callable[[FunctionT], FunctionT]:
    """Marks a function as the body named `key`. `config` declares the `extras` that it takes."""
    if not isinstance(key, str):
        raise TypeError('body needs a key, as in @stepwell.body("acme.greet")')

    def mark(function: FunctionT) -> FunctionT:
        summary = (inspect.getdoc(function) or "").partition("\n")[0]
        setattr(function, _MARK, Body(BodyDeclaration(key, summary, config), function))
        return function

    return mark


def marked_body(candidate: object) -> Body | None:
    found = inspect.getattr_static(candidate, _MARK, None)
    return found if isinstance(found, Body) else None


class PipelineBodyRegistry:
    """Maps each `bodyKey` to the function that does its work."""

    def __init__(self, *, runs_elsewhere: bool = False) -> None:
        """With `runs_elsewhere`, what this machine has or lacks says nothing about a step."""
        self._bodies: dict[str, Body] = {}
        self.catalog: dict[str, BodyDeclaration] = {}
        self._runs_elsewhere = runs_elsewhere

    def register(self, function: BodyFunction) -> None:
        """Adds a function that `@stepwell.body` has marked."""
        marked = marked_body(function)
        if marked is None:
            raise StepwellError(f'{function!r} is not a body. Put @stepwell.body("acme.name") above it.')
        self.add(marked)

    def add(self, new: Body) -> None:
        key = new.declaration.key
        known = self._bodies.setdefault(key, new)
        if known.function is not new.function:
            first, second = (getattr(each.function, "__module__", "?") for each in (known, new))
            raise StepwellError(f'Two bodies are named "{key}", in {first} and in {second}. Rename one.')
        self.catalog[key] = new.declaration

    def preflight(self, steps: Iterable[StepDefinition]) -> list[str]:
        """Lets each body refuse a run that it could not serve, before anything is stored or paid for."""
        notes: dict[str, None] = {}
        for step in steps:
            known = self.get(step.body_key)
            try:
                notes |= dict.fromkeys(known.preflight(step) if known and known.preflight else ())
            except StepwellError as error:
                if not (self._runs_elsewhere and isinstance(error, MissingHereError)):
                    raise StepwellError(f'step "{step.id}": {error}') from None
        return [] if self._runs_elsewhere else list(notes)

    def get(self, key: str | None) -> Body | None:
        return None if key is None else self._bodies.get(key)

    def __contains__(self, key: object) -> bool:
        return key in self._bodies
