"""Repositories, spaces and their messages."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, TypeAlias

from stepwell.core.definition import StepDefinition
from stepwell.core.durations import iso_time
from stepwell.core.placeholders import TemplateRenderer
from stepwell.core.values import Json, as_text
from stepwell.domain.agents import Mode

SpaceStatus: TypeAlias = Literal["opening", "open", "freed", "closing"]
"""Only an open space can be worked in. A freed one has lost its worktrees to a cleanup, and keeps its conversation.

The others mark worktrees that are being made or removed, also across a crash.
"""


@dataclass(frozen=True)
class Repo:
    """A registered git repository."""

    id: str
    name: str
    path: Path
    origin: str | None
    """The URL of its remote `origin`, without credentials."""
    full_name: str | None
    """The `owner/name` in that URL."""
    is_clone: bool
    """Stepwell cloned it, and removes it."""
    added_at: datetime

    def to_json(self) -> dict[str, Json]:
        remote = {"origin": self.origin, "fullName": self.full_name, "isClone": self.is_clone}
        return {"id": self.id, "name": self.name, "path": str(self.path), **remote, "addedAt": iso_time(self.added_at)}


@dataclass(frozen=True)
class Checkout:
    """One git worktree of a space."""

    path: Path
    repo_id: str | None
    """`None` if the repository is not registered."""
    repo_path: Path
    repo_full_name: str | None
    start_commit: str
    branch: str | None
    """The branch that was made for it. Without one, its head is detached."""
    pr_number: int | None

    def to_json(self) -> dict[str, Json]:
        repo = {"repoId": self.repo_id, "repoPath": str(self.repo_path), "repoFullName": self.repo_full_name}
        start = {"startCommit": self.start_commit, "branch": self.branch, "prNumber": self.pr_number}
        return {"path": str(self.path), **repo, **start}

    @classmethod
    def from_json(cls, given: dict[str, Json], root: Path) -> "Checkout":
        """Relative paths start at `root`."""
        repo = (given["repoId"], root / given["repoPath"], given["repoFullName"])
        return cls(root / given["path"], *repo, given["startCommit"], given["branch"], given["prNumber"])


@dataclass(frozen=True)
class Space:
    """A conversation with a mode and a working folder."""

    id: str
    title: str
    mode: Mode
    status: SpaceStatus
    folder: Path
    checkouts: tuple[Checkout, ...]
    slack_channel: str | None
    run_id: str
    """The run that opened it, which may since have been pruned."""
    created_at: datetime
    host: str | None = None
    """The one that has its files, where several share the database. Seen from another, its paths are relative."""

    def to_json(self) -> dict[str, Json]:
        head = {"id": self.id, "title": self.title, "mode": self.mode, "status": self.status}
        place = {"folder": str(self.folder), "checkouts": [checkout.to_json() for checkout in self.checkouts]}
        source = {"runId": self.run_id, "createdAt": iso_time(self.created_at)}
        return {**head, **place, "host": self.host, "slackChannel": self.slack_channel, **source}


@dataclass(frozen=True)
class Message:
    id: str
    space_id: str
    position: int
    """Rises through the conversation."""
    sender: str
    content: str
    is_agent: bool
    """An agent's answer."""
    run_id: str | None
    """`None` if it comes from outside any run."""
    created_at: datetime

    def to_json(self) -> dict[str, Json]:
        place = {"id": self.id, "spaceId": self.space_id, "position": self.position}
        said = {"sender": self.sender, "content": self.content, "isAgent": self.is_agent}
        return {**place, **said, "runId": self.run_id, "createdAt": iso_time(self.created_at)}


def space_named(step: StepDefinition, renderer: TemplateRenderer) -> str | None:
    """The id of the space that the step is to work in."""
    named = step.extras.get("spaceId")
    return None if named is None else as_text(renderer.render_value(named))
