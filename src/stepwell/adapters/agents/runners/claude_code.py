"""Claude Code, over the stream of JSON lines that its own SDK uses."""

from collections import deque
from itertools import count
from typing import Final

from stepwell.adapters.agents.roster import Agent
from stepwell.adapters.agents.runners.conversation import RunnerConversation
from stepwell.adapters.agents.runners.program import ExitedError, Message
from stepwell.adapters.agents.runners.spend import Tokens
from stepwell.adapters.presence import FilePresence
from stepwell.core.values import Json, encode
from stepwell.domain.agents import AgentListener, AgentRequest

_STREAMING = ("--print", "--verbose", "--include-partial-messages")
_FORMATS = ("--input-format=stream-json", "--output-format=stream-json")
_READING_TOOLS = ("Read", "Grep", "Glob")
_ANSWER_TOOL: Final = "StructuredOutput"
# --restricted also leaves out the settings files, and with them the hooks of the project and of the user.
_READ_ONLY = ("--restricted", "--strict-mcp-config", f"--tools={','.join(_READING_TOOLS)}", "--permission-mode=dontAsk")
_CHAT = ("--permission-mode=acceptEdits", "--allowedTools=Bash")
_VARIABLES = {
    # A miss is the caller's to send back, so that every agent gets the same number of corrections.
    "MAX_STRUCTURED_OUTPUT_RETRIES": "1",
    # Work in the background would go on after the answer, and be cut off uncounted.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
}
# It waits for this hook after each round of tools, which is just before its next call.
_GATE = {"PostToolBatch": [{"hookCallbackIds": ["admit"]}]}


class ClaudeCode(RunnerConversation):
    def __init__(self, agent: Agent, request: AgentRequest, listener: AgentListener, presence: FilePresence) -> None:
        super().__init__(agent, request, listener, presence)
        self._ids = map(str, count())
        self._counted: dict[str, tuple[Tokens, float]] | None = None
        """The session's running totals by model, as last heard. `None` until it has said where they start."""
        self._is_admitted = self._is_in_turn = False
        self._structured: Json = None
        self._postponed: deque[Message] = deque()

    async def _open(self, earlier: str | None) -> bool:
        if earlier is not None:
            try:
                await self._launch(f"--resume={earlier}")
            except ExitedError:
                pass
            else:
                self._session = earlier
                return True
        await self._launch()
        return False

    async def _launch(self, *resume: str) -> None:
        config = self._agent.config
        flags = [*_STREAMING, *_FORMATS, *(_READ_ONLY if self._request.is_read_only else _CHAT), *resume]
        flags += [f"--model={config.model}"] if config.model else []
        flags += [f"--json-schema={encode(self._held_schema)}"] if self._held_schema else []
        await self._start([*self._command, *flags], _VARIABLES)
        instructions = {"appendSystemPrompt": config.instructions} if config.instructions else {}
        await self._ask("initialize", hooks=_GATE, **instructions)
        await self._count()

    async def _turn(self, text: str) -> str:
        self._is_admitted, self._is_in_turn, self._structured = True, True, None
        self._program.send({"type": "user", "message": {"role": "user", "content": text}})
        while (message := await self._hear()).get("type") != "result":
            if message.get("type") == "control_request":
                await self._answer(message)
            elif message.get("subtype") == "status" and message.get("status") == "requesting":
                # A call that no hook announced, such as one that reminds it of the schema.
                if not self._is_admitted:
                    await self._listener.admit()
                self._is_admitted = False
        said = self._transcript.take_answer()
        if self._structured is not None:
            return encode(self._structured)
        if message.get("subtype") == "error_max_structured_output_retries":
            return said
        if message["is_error"]:
            reason = message.get("result") or " ".join(message.get("errors", ())) or message["subtype"]
            raise self._fault(reason, message.get("api_error_status"))
        return str(message["result"])

    async def _interrupt(self) -> None:
        if self._is_in_turn:
            self._request_control("interrupt")
        while self._is_in_turn:
            await self._hear()

    async def _answer(self, request: Message) -> None:
        """Lets it go on to its next call. Nobody is there to allow anything else."""
        response: Message = {"subtype": "error", "error": "Nobody is there to ask."}
        if request["request"]["subtype"] == "hook_callback":
            if self._structured is None:
                await self._count()
                await self._listener.admit()
                self._is_admitted = True
            response = {"subtype": "success", "response": {}}
        self._program.send({"type": "control_response", "response": {"request_id": request["request_id"], **response}})

    async def _count(self) -> None:
        await self._ask("get_usage", skip_behaviors=True)

    async def _ask(self, subtype: str, **fields: Json) -> None:
        request_id = self._request_control(subtype, **fields)
        while (response := (message := await self._receive()).get("response", {})).get("request_id") != request_id:
            if message.get("type") in ("control_request", "result") and self._is_in_turn:
                self._postponed.append(message)
        if response["subtype"] != "success":
            raise self._fault(f"{response['error']} (Stepwell needs a current Claude Code: run `claude update`.)")

    def _request_control(self, subtype: str, **fields: Json) -> str:
        request_id = next(self._ids)
        request = {"subtype": subtype, **fields}
        self._program.send({"type": "control_request", "request_id": request_id, "request": request})
        return request_id

    async def _hear(self) -> Message:
        message = self._postponed.popleft() if self._postponed else await self._receive()
        self._is_in_turn &= message.get("type") != "result"
        return message

    async def _receive(self) -> Message:
        """Logs and counts what needs no reply."""
        match message := await self._program.receive():
            case {"type": "system", "subtype": "init"}:
                self._session = message["session_id"]
                self._check_tools(message["tools"])
            case {"type": "system", "subtype": "api_retry"}:
                seconds = message["retry_delay_ms"] / 1000
                self._transcript.note("wait", f"{message['error']}: it tries again in {seconds:.1f} s")
            case {"type": "assistant", "message": {"content": blocks}} if not message.get("error"):
                self._log_said(blocks)
            case {"type": "user", "message": {"content": list(blocks)}}:
                self._log_results(blocks, message.get("tool_result_meta", ()))
            case {"type": "stream_event", "event": {"type": "message_stop"}}:
                # Asked now, so that the call is on record while a long command runs.
                self._request_control("get_usage", skip_behaviors=True)
            case {"type": "control_response", "response": {"response": {"session": {"model_usage": totals}}}}:
                self._charge(totals)
            case {"type": "result", "modelUsage": totals} if self._counted is not None:
                self._charge(totals)
        return message

    def _check_tools(self, tools: list[str]) -> None:
        if self._request.is_read_only and (extra := set(tools) - {*_READING_TOOLS, _ANSWER_TOOL}):
            raise self._not_read_only(
                f"it has the tools {', '.join(sorted(extra))}. Remove what adds them from "
                f"{self._agent.setting('command')}."
            )

    def _log_said(self, blocks: list[Message]) -> None:
        for block in blocks:
            if block["type"] == "text":
                self._transcript.say(block["text"])
            elif block["type"] == "tool_use":
                self._transcript.tool(block["id"], block["name"], block["input"])
                if block["name"] == _ANSWER_TOOL and self._held_schema:
                    self._structured = block["input"]

    def _log_results(self, blocks: list[Message], details: list[Message]) -> None:
        refused = {
            each["id"]
            for each in details
            if each.get("call_ended") == "target_unavailable"
            or each.get("permission_decision", {}).get("decision") == "reject"
        }
        for block in blocks:
            if block["type"] == "tool_result":
                content = block.get("content", "")
                text = content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)
                if block["tool_use_id"] in refused:
                    self._transcript.outcome(block["tool_use_id"], "refused", text)
                else:
                    self._transcript.outcome(block["tool_use_id"], "error" if block.get("is_error") else "result", text)

    def _charge(self, totals: dict[str, Message]) -> None:
        """The totals of a continued session include its earlier turns, so only their growth is charged."""
        reached = {model: (_tokens(usage), usage["costUSD"]) for model, usage in totals.items()}
        if self._counted is None:
            self._counted = reached
        for model, (all_tokens, all_cost) in reached.items():
            counted_tokens, counted_cost = self._counted.get(model, (Tokens(), 0))
            if tokens := all_tokens - counted_tokens:
                self._counted[model] = reached[model]
                if (price := self._agent.config.price) is not None:
                    self._report(tokens, tokens.at(price))
                else:
                    is_guess = totals[model].get("costBasis") == "unknown"
                    self._report(tokens, None if is_guess else max(0, all_cost - counted_cost))


def _tokens(usage: Message) -> Tokens:
    read, written = usage["cacheReadInputTokens"], usage["cacheCreationInputTokens"]
    return Tokens(usage["inputTokens"] + read + written, usage["outputTokens"], read, written)
