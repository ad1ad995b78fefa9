"""What a workspace knows of a stored template."""

import hashlib
from dataclasses import dataclass
from typing import Any, Literal

from stepwell.core.graph import Graph


@dataclass(frozen=True)
class TemplateSummary:
    """A stored template."""

    id: str
    name: str
    is_enabled: bool
    is_built_in: bool
    version: int
    description: str | None = None

    def to_json(self) -> dict[str, Any]:
        flags = {"isEnabled": self.is_enabled, "isBuiltIn": self.is_built_in}
        return {"id": self.id, "name": self.name, **flags, "version": self.version, "description": self.description}


@dataclass(frozen=True)
class StoredTemplate:
    summary: TemplateSummary
    graph: Graph
    source: str | None


@dataclass(frozen=True)
class Seed:
    """A built-in template, with how a workspace first gets it."""

    graph: Graph
    source: str
    is_enabled: bool
    forces_schedule: bool
    """Every seeding switches its schedule on."""


@dataclass(frozen=True)
class Seeded:
    """What a seeding did with one built-in template."""

    id: str
    outcome: Literal["added", "updated", "unchanged", "kept"]
    """`kept` means that the stored one is the user's own work."""

    def to_json(self) -> dict[str, Any]:
        return {"id": self.id, "outcome": self.outcome}


def fingerprint(source: str | None) -> str:
    return hashlib.sha256((source or "").encode()).hexdigest()
