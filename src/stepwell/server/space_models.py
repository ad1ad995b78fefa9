"""What the routes for spaces and repositories take and answer. The fields are those of the command line's JSON."""

from pydantic import Field

from stepwell.domain.agents import Mode
from stepwell.domain.spaces import SpaceStatus
from stepwell.server.answers import Answer, Page, Time
from stepwell.server.requests import Caused, RequestBody


class NewRepo(RequestBody):
    path: str = Field(min_length=1, max_length=4096, examples=["."])
    """A folder on the server's machine, absolute or relative to the workspace. Only the command line clones a URL."""
    name: str | None = None
    """Default: the folder's."""


class NewMessage(Caused):
    content: str = Field(min_length=1)
    sender: str = "user"
    idempotency_key: str | None = None
    """A key that has been used in this space gives its message, and posts none."""


class Repo(Answer):
    id: str
    name: str
    path: str
    origin: str | None
    """The URL of its remote `origin`, without credentials."""
    full_name: str | None
    """The `owner/name` in that URL."""
    is_clone: bool
    """Stepwell cloned it, and removes it."""
    added_at: Time


class RepoPage(Page):
    items: list[Repo]


class Checkout(Answer):
    path: str
    repo_id: str | None
    """Null if the repository is not registered."""
    repo_path: str
    repo_full_name: str | None
    start_commit: str
    branch: str | None
    pr_number: int | None


class Space(Answer):
    id: str
    title: str
    mode: Mode
    status: SpaceStatus
    folder: str
    checkouts: list[Checkout]
    host: str | None
    """The one that has its files, where several share the database. Seen from another, its paths are relative."""
    slack_channel: str | None
    run_id: str
    """The run that opened it, which may since have been pruned."""
    created_at: Time


class SpacePage(Page):
    items: list[Space]


class Message(Answer):
    id: str
    space_id: str
    position: int
    """Rises through the conversation."""
    sender: str
    content: str
    is_agent: bool
    run_id: str | None
    """Null if it comes from outside any run."""
    created_at: Time


class MessagePage(Page):
    items: list[Message]
