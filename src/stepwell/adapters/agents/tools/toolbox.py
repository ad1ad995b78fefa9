"""Carries out a model's tool calls, as far as its mode allows, and logs them."""

from pydantic import ValidationError
from pydantic_ai.messages import ToolCallPart, ToolReturnPart

from stepwell.adapters.agents.roster import Agent, ApiKey
from stepwell.adapters.agents.tools.bench import Bench
from stepwell.adapters.agents.tools.catalog import CHANGING, READING, WITH_AN_INDEX, Tool
from stepwell.adapters.agents.tools.folder import Folder
from stepwell.adapters.agents.tools.results import MOST_CHARACTERS, RefusedError, ToolError, cut
from stepwell.core.errors import shortened
from stepwell.core.values import well_formed
from stepwell.domain.agents import AgentListener, AgentRequest
from stepwell.domain.code import CodeView
from stepwell.domain.shell import ShellPort
from stepwell.domain.transcripts import Entry, Outcome

_LOGGED_CALL_CHARACTERS = 2000
_LOGGED_RESULT_CHARACTERS = 200


class Toolbox:
    def __init__(
        self,
        agent: Agent,
        key: ApiKey | None,
        request: AgentRequest,
        shell: ShellPort,
        listener: AgentListener,
        code: CodeView | None,
    ) -> None:
        reading = READING if code is None else READING + WITH_AN_INDEX
        offered = (reading if request.is_read_only else reading + CHANGING) if agent.config.tools else ()
        self._offered = {tool.name: tool for tool in offered}
        self._why_not = f"{request.mode} mode is read-only" if agent.config.tools else "this agent's tools are off"
        self._listener = listener
        self._mask = request.mask
        withheld = request.mask.secrets_among(agent.environment)
        if key is not None:
            # The agent's key is a secret, whatever its variable is called.
            withheld.add(key.variable)
            self._mask = request.mask.covering({"API_KEY": key.secret})
        self._bench = Bench(shell, Folder.at(request.folder), request.variables, withheld, self._mask, code)
        self.definitions = [tool.definition() for tool in offered]

    async def use(self, call: ToolCallPart) -> ToolReturnPart:
        """A bad call is answered too, so that the model can mend it."""
        name, arguments = self._mask.text(call.tool_name), self._mask.text(call.args_as_json_str())
        self._listener.log(f"[tool] {shortened(f'{name} {arguments}', _LOGGED_CALL_CHARACTERS)}")
        self._listener.record(Entry("call", arguments, name, call.tool_call_id))
        label: Outcome = "result"
        try:
            text = await self._parsed(call).use(self._bench)
        except ToolError as error:
            label, text = "refused" if isinstance(error, RefusedError) else "error", str(error)
        except OSError as error:
            label, text = "error", f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
        # Each tool keeps to the limit but for its notes. An error may quote arguments of any length.
        text = cut(self._mask.text(well_formed(text)), MOST_CHARACTERS + 500)
        brief = " ".join(text.split())
        self._listener.log(f"[{label}] {shortened(brief, _LOGGED_RESULT_CHARACTERS)}")
        self._listener.record(Entry(label, text, call_id=call.tool_call_id))
        # Pydantic AI would send a "denied" outcome as plain text, which a model can take for a file's content.
        return ToolReturnPart(
            call.tool_name, text, call.tool_call_id, outcome="success" if label == "result" else "failed"
        )

    def _parsed(self, call: ToolCallPart) -> Tool:
        name = call.tool_name
        if name not in self._offered:
            if any(tool.name == name for tool in READING + CHANGING):
                raise RefusedError(f"{name} is not allowed: {self._why_not}.")
            raise ToolError(f'There is no tool "{shortened(name)}". Tools: {", ".join(self._offered) or "none"}.')
        try:
            arguments = call.args_as_dict(raise_if_invalid=True)
        except (ValueError, AssertionError):
            raise ToolError("The arguments must be a JSON object.") from None
        try:
            # Models write null for an argument that they leave out.
            given = {key: value for key, value in arguments.items() if value is not None}
            return self._offered[name].model_validate(given)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise ToolError(f"Bad arguments. {'; '.join(problems)}.") from None
