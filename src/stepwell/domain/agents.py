"""The port through which a body talks to an agent."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final, Literal, Protocol, TypeAlias

from stepwell.core.errors import MissingHereError, StepwellError
from stepwell.core.masking import SecretMask
from stepwell.core.values import NOTHING, Json
from stepwell.domain.transcripts import Entry

DEFAULT_AGENT: Final = "default"

Mode: TypeAlias = Literal["chat", "plan", "review"]
"""Only `chat` may change files and run commands."""


class AgentError(StepwellError):
    """An agent cannot be used, or gave no answer."""

    def __init__(self, message: str, *, retry: bool = False) -> None:
        super().__init__(message)
        self.retry = retry
        """Whether another attempt could end differently."""


class AgentMissingHereError(AgentError, MissingHereError):
    """An agent cannot be used on this machine."""


@dataclass(frozen=True, slots=True)
class Memory:
    """An earlier conversation with the same agent, which nobody else is continuing."""

    state: Json
    """What that conversation's `memory` was."""
    briefing: str = ""
    """Takes the place of the request's: only what others have said since."""
    was_cut_off: bool = False
    """The agent already has the first message, and was stopped before it answered. It is only told to go on."""


@dataclass(frozen=True, slots=True)
class AgentRequest:
    """Whom a conversation is with, and on what terms."""

    agent_id: str
    folder: Path
    mode: Mode = "review"
    output_schema: dict[str, Json] | None = None
    """Shown to the agent. Holding the answer to it is the caller's business."""
    briefing: str = ""
    """Goes in front of the first message, as it is."""
    memory: Memory | None = None
    """A runner that cannot continue from it starts afresh, as if there were none."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """For the environment of every process that works for the agent."""
    mask: SecretMask = field(default_factory=SecretMask)

    @property
    def is_read_only(self) -> bool:
        return self.mode != "chat"


@dataclass(frozen=True, slots=True)
class AgentAnswer:
    text: str
    """The answer as the agent wrote it."""
    value: Json = NOTHING
    """With an output schema, the JSON in the answer. `NOTHING` if it holds none."""


class AgentListener(Protocol):
    """Hears what an agent does while it does it, so that nothing is lost if the conversation breaks off."""

    def log(self, line: str) -> None: ...

    def record(self, entry: Entry) -> None:
        """Adds to the step's transcript. Mask first whatever secrets the run does not know."""

    def report_usage(self, *, input_tokens: int = 0, output_tokens: int = 0, cost_usd: float | None) -> None: ...

    async def admit(self) -> float | None:
        """Await it before each model call. Gives the dollars left, or `None` where no budget applies.

        Once it returns, all that was reported is on disk. What it raises ends the conversation, and must pass through.
        """


class AgentConversation(Protocol):
    async def send(self, message: str) -> AgentAnswer:
        """The answer of an agent that remembers the earlier messages. Raises `AgentError`."""

    @property
    def memory(self) -> Json:
        """What a later conversation needs to continue this one, read after an answer or after `admit` has raised.

        `None` if the agent has done nothing in this one, or if a briefing serves as well.
        """


class AgentDispatchPort(Protocol):
    def preflight(self, agent_id: str) -> list[str]:
        """Raises `AgentError` if the agent cannot be used, or gives notes on choices made for the user.

        It may block, but calls no model.
        """

    def require_price(self, agent_id: str) -> None:
        """Raises `AgentError` if a budget could not count what the agent spends. It may block."""

    def converse(
        self, request: AgentRequest, listener: AgentListener
    ) -> AbstractAsyncContextManager[AgentConversation]:
        """Opens a conversation. Leaving it releases all that it held, processes too. Raises `AgentError`."""
