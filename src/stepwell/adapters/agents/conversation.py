"""One conversation with a model. It makes each call itself, so that each is paid for before it is judged."""

import asyncio
import json
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import (
    AgentRunError,
    DeprecatedModelWarning,
    ModelAPIError,
    ModelEmptyResponseError,
    UserError,
)
from pydantic_ai.messages import (
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters

from stepwell.adapters.agents.envelope import Envelope
from stepwell.adapters.agents.failures import failed_call, refusal_of_tools, tools_needed, unfinished_answer
from stepwell.adapters.agents.models import build_model
from stepwell.adapters.agents.patience import Patience
from stepwell.adapters.agents.pricing import cost_usd
from stepwell.adapters.agents.progress import Progress
from stepwell.adapters.agents.roster import Agent
from stepwell.adapters.agents.terms import OUTPUT_TOOL, settings_for, terms_for
from stepwell.adapters.agents.tools.toolbox import Toolbox
from stepwell.core.values import NOTHING, Json, well_formed
from stepwell.domain.agents import AgentAnswer, AgentError, AgentListener, AgentRequest
from stepwell.domain.code import CodeView
from stepwell.domain.shell import ShellPort
from stepwell.domain.transcripts import Entry

MOST_TOOL_CALLS = 500

# The step's log says it, in place of a Python warning in the middle of the run's output.
warnings.filterwarnings("ignore", category=DeprecatedModelWarning)


class ModelConversation:
    def __init__(
        self,
        agent: Agent,
        request: AgentRequest,
        listener: AgentListener,
        shell: ShellPort,
        code: CodeView | None = None,
    ) -> None:
        self._agent = agent
        self._request = request
        self._listener = listener
        self._built = build_model(agent)
        self._envelope = None if request.output_schema is None else Envelope(request.output_schema)
        self._schema = None if self._envelope is None else self._envelope.schema
        self._toolbox = Toolbox(agent, self._built.key, request, shell, listener, code)
        # The test model would call every tool, with arguments that it makes up.
        tools = [] if self._built.model.system == "test" else self._toolbox.definitions
        self._terms = terms_for(agent, self._built.model, self._schema, tools)
        self._progress = Progress.recalled(request.memory)

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        self._note("agent", str(self._agent))
        if deprecation := self._built.model.profile.get("deprecation"):
            self._note("agent", f"The provider has deprecated this model: {deprecation.source_url}")
        async with self._built.client:
            if self._terms.working.function_tools and not await self._built.takes_tools():
                self._do_without_tools("the model or its chat template has no support for them")
            yield

    @property
    def memory(self) -> Json:
        return self._progress.as_json() if self._progress.is_midway else None

    async def send(self, message: str) -> AgentAnswer:
        progress = self._progress
        if progress.is_midway:
            self._note("agent", "Goes on from where it was stopped.")
        else:
            progress.tool_calls, progress.is_held = 0, bool(progress.messages)
            progress.messages.append(ModelRequest(self._parts(message)))
        while True:
            response = await self._finished_response()
            progress.messages.append(response)
            if all(map(self._is_answer, response.tool_calls)):
                text = _text_of(response)
                self._listener.record(Entry("message", text))
                return AgentAnswer(text, NOTHING if self._envelope is None else self._envelope.open(text))
            progress.messages.append(ModelRequest(await self._use_tools(response)))

    def _parts(self, message: str) -> list[ModelRequestPart]:
        """Providers insist that a tool call is followed by its result."""
        last = self._progress.messages[-1] if self._progress.messages else None
        calls = last.tool_calls if isinstance(last, ModelResponse) else []
        text = well_formed(message if last else self._request.briefing + message)
        self._listener.record(Entry("prompt", text))
        return [ToolReturnPart(call.tool_name, text, call.tool_call_id) for call in calls] or [UserPromptPart(text)]

    @property
    def _parameters(self) -> ModelRequestParameters:
        return self._terms.held if self._terms.held and self._progress.is_held else self._terms.working

    def _is_answer(self, call: ToolCallPart) -> bool:
        return call.tool_name == OUTPUT_TOOL and self._schema is not None

    async def _use_tools(self, response: ModelResponse) -> list[ModelRequestPart]:
        if response.text:
            self._listener.log(f"[says]\n{response.text}")
            self._listener.record(Entry("message", response.text))
        self._progress.tool_calls += len(response.tool_calls)
        if self._progress.tool_calls > MOST_TOOL_CALLS:
            raise AgentError(
                f"{self._agent} asked for more than {MOST_TOOL_CALLS} tool calls without giving an answer. "
                "Split the task into smaller steps, or see in the step's log whether it went in circles."
            )
        too_early = "Not taken. Call it alone, once you have seen the results of the other calls."
        return [
            ToolReturnPart(call.tool_name, too_early, call.tool_call_id, outcome="failed")
            if self._is_answer(call)
            else await self._toolbox.use(call)
            for call in response.tool_calls
        ]

    async def _finished_response(self) -> ModelResponse:
        while True:
            response = await self._call()
            cost = cost_usd(response, self._agent.config.price)
            self._report(response.usage.input_tokens, response.usage.output_tokens, cost)
            if (failure := unfinished_answer(self._agent, response)) is None:
                return response
            self._listener.log(f"[unfinished answer]\n{_text_of(response)}")
            self._listener.record(Entry("message", _text_of(response)))
            self._listener.record(Entry("note", "That answer is unfinished."))
            # A small model may never stop unless a format holds it. In chat mode, work would be left half done.
            can_hold = self._terms.held and not self._progress.is_held and self._request.is_read_only
            if not (can_hold and response.finish_reason == "length"):
                raise failure
            self._progress.is_held = True

    async def _call(self) -> ModelResponse:
        patience = Patience()
        # Writing to a provider's cache costs extra, which pays only once the history is being sent again and again.
        settings = settings_for(self._agent.config, cache=self._progress.tool_calls > 0)
        while True:
            await self._listener.admit()
            try:
                return await model_request(
                    self._built.model,
                    self._progress.messages,
                    model_settings=settings,
                    model_request_parameters=self._parameters,
                )
            except (AgentRunError, UserError) as error:
                if self._parameters.function_tools and (reason := refusal_of_tools(self._built.key, error)):
                    self._do_without_tools(reason)
                    continue
                if isinstance(error, ModelEmptyResponseError):
                    self._report(0, 0, None)
                wait = patience.wait_after(error) if isinstance(error, ModelAPIError) else None
                if wait is None:
                    raise failed_call(self._agent, self._built.key, error) from error
            self._note("wait", wait.reason)
            await asyncio.sleep(wait.seconds)

    def _do_without_tools(self, reason: str) -> None:
        if not self._request.is_read_only:
            raise tools_needed(self._agent, reason)
        self._note("agent", f"It takes no tools ({reason}), so it answers without reading any file.")
        self._terms = terms_for(self._agent, self._built.model, self._schema, [], takes_tools=False)

    def _note(self, label: str, text: str) -> None:
        self._listener.log(f"[{label}] {text}")
        self._listener.record(Entry("note", text))

    def _report(self, input_tokens: int, output_tokens: int, cost: float | None) -> None:
        self._listener.report_usage(input_tokens=input_tokens, output_tokens=output_tokens, cost_usd=cost)
        if cost is not None:
            priced = f"${cost:.6f}"
        elif input_tokens or output_tokens:
            priced = f"unpriced: set {self._agent.setting('price')}"
        else:
            priced = "unpriced: the server gave no counts"
        self._listener.log(f"[usage] {input_tokens} tokens in, {output_tokens} out, {priced}")


def _text_of(response: ModelResponse) -> str:
    for call in response.tool_calls:
        if call.tool_name == OUTPUT_TOOL:
            return call.args if isinstance(call.args, str) else json.dumps(call.args or {}, ensure_ascii=False)
    return response.text or ""
