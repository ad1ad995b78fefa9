"""What a conversation with any coding agent has in common."""

import asyncio
import tempfile
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import ClassVar

from stepwell.adapters.agents.envelope import Envelope
from stepwell.adapters.agents.roster import Agent
from stepwell.adapters.agents.runners.faults import fault
from stepwell.adapters.agents.runners.launch import command_of, environment_of
from stepwell.adapters.agents.runners.program import Program, running
from stepwell.adapters.agents.runners.schemas import asking_for, is_plain
from stepwell.adapters.agents.runners.spend import Tokens, report
from stepwell.adapters.agents.runners.transcript import Transcript
from stepwell.adapters.presence import FilePresence
from stepwell.core.masking import SecretMask
from stepwell.core.values import NOTHING, Json, well_formed
from stepwell.domain.agents import AgentAnswer, AgentError, AgentListener, AgentRequest

_GO_ON = "You were interrupted. Go on with the task from where you stopped, and then give your whole answer."
_WIND_DOWN_SECONDS = 3


class RunnerConversation(ABC):
    """One process serves all of its turns."""

    takes_schema: ClassVar[bool] = True
    _program: Program

    def __init__(self, agent: Agent, request: AgentRequest, listener: AgentListener, presence: FilePresence) -> None:
        self._agent = agent
        self._request = request
        self._listener = listener
        self._presence = presence
        self._command = command_of(agent)
        self._environment = environment_of(agent, request)
        mask = request.mask.covering(self._environment, also=agent.config.secrets)
        self._transcript = Transcript(listener, mask)
        unknown_to_the_run = {text: name for text, name in mask.names.items() if text not in request.mask.names}
        self._own_mask = SecretMask(names=unknown_to_the_run)
        self._envelope = None if request.output_schema is None else Envelope(request.output_schema)
        schema = None if self._envelope is None else self._envelope.schema
        self._held_schema = schema if schema and self.takes_schema and is_plain(schema) else None
        self._stack = AsyncExitStack()
        self._session = ""
        self._opening: str | None = None
        """What goes in front of the first message. `None` if the agent already has that message."""
        self._has_spoken = False

    @abstractmethod
    async def _open(self, earlier: str | None) -> bool:
        """Starts the program and its session. Tells whether that continues the earlier session."""

    @abstractmethod
    async def _turn(self, text: str) -> str:
        """Gives the answer. Awaits `admit` between calls, as far as the program allows."""

    @abstractmethod
    async def _interrupt(self) -> None:
        """Stops the turn, and reports what it has spent. It is given only a moment."""

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        self._transcript.note("agent", f"{self._agent}, in {self._request.mode} mode")
        memory = self._request.memory
        state = memory.state if memory and isinstance(memory.state, dict) else {}
        earlier = state.get("session") if state.get("runner") == self._agent.config.runner else None
        async with self._stack:
            with self._understanding():
                continues = await self._open(earlier)
            if memory and continues:
                self._opening = None if memory.was_cut_off else memory.briefing
            else:
                self._opening = self._request.briefing
                if earlier:
                    self._transcript.note("agent", "It cannot continue its earlier session, and starts a new one.")
            yield
            await self._program.finish()

    @property
    def memory(self) -> Json:
        return {"runner": self._agent.config.runner, "session": self._session} if self._has_spoken else None

    async def send(self, message: str) -> AgentAnswer:
        await self._listener.admit()
        text = message if self._has_spoken else self._first(message)
        self._has_spoken = True
        self._transcript.record("prompt", text)
        try:
            with self._understanding():
                answer = self._own_mask.text(await self._turn(well_formed(text)))
        except BaseException:
            with suppress(AgentError, TimeoutError), self._understanding():
                async with asyncio.timeout(_WIND_DOWN_SECONDS):
                    await self._interrupt()
            self._transcript.flush()
            raise
        self._transcript.record("message", answer)
        return AgentAnswer(answer, NOTHING if self._envelope is None else self._envelope.open(answer))

    def _first(self, message: str) -> str:
        text = _GO_ON if self._opening is None else self._opening + message
        if text.lstrip().startswith("/"):
            # The program would take it for one of its own commands.
            text = f"Your task:\n{text}"
        if self._envelope is not None and self._held_schema is None:
            text += asking_for(self._envelope.schema)
        return text

    async def _start(self, command: Sequence[str], variables: Mapping[str, str] | None = None) -> None:
        environment = {**self._environment, **(variables or {})}
        program = running(self._agent, command, self._request.folder, environment, self._presence, self._transcript)
        self._program = await self._stack.enter_async_context(program)

    def _scratch_folder(self) -> Path:
        """Lasts as long as the conversation."""
        folder = tempfile.TemporaryDirectory(prefix="stepwell-agent-", ignore_cleanup_errors=True)
        return Path(self._stack.enter_context(folder)).resolve()

    def _report(self, tokens: Tokens, cost: float | None) -> None:
        report(self._agent, self._listener, tokens, cost)

    def _fault(self, said: str, status: int | None = None) -> AgentError:
        return fault(self._agent, self._transcript.brief(said, 600), status)

    def _not_read_only(self, reason: str) -> AgentError:
        return AgentError(f"{self._agent} is refused in {self._request.mode} mode, which is read-only: {reason}")

    @contextmanager
    def _understanding(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            detail = self._transcript.brief(f"{type(error).__name__}: {error}", 300)
            raise AgentError(
                f"{self._agent} sent a message that Stepwell cannot read ({detail}). "
                f"Check that {self._agent.setting('command')} starts the right program, and update it and Stepwell."
            ) from error
