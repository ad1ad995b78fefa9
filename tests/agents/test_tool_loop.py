"""Tools in a conversation: on each API, with a schema, and across a stop."""

import asyncio
import json
from contextlib import closing

import pytest

from stepwell.adapters.agents.roster import Agent
from stepwell.adapters.bash import Bash
from stepwell.adapters.presence import FilePresence
from stepwell.core.results import StepResult
from stepwell.domain.agent_config import AgentConfig
from stepwell.domain.agents import AgentRequest, Memory
from stepwell.domain.shell import MARKER_VARIABLE
from tests.agents.step_harness import PromptStep
from tests.support.model_stand_in import Answer, Failure, calling

SCORE = {"type": "object", "properties": {"score": {"type": "integer", "maximum": 5}}, "required": ["score"]}
READING = ["read", "list", "search"]
READ = calling("read", path="a.txt")
MODELS = [
    "baseUrl",
    "anthropic:claude-sonnet-5-5",
    "openai:gpt-6.2-sol",
    "openai-chat:gpt-4o-mini",
    "google:gemini-2.5-flash",
    "google:gemini-3.8-flash",
]
REFUSALS = [
    Failure(400, "library/gemma:2b does not support tools"),
    Failure(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
    Failure(500, "tools param requires --jinja flag"),
    Failure(404, "No endpoints found that support tool use."),
]


@pytest.fixture(autouse=True)
def _a_file(folder):
    (folder / "a.txt").write_text("four\n")


@pytest.fixture(params=MODELS)
def step(request, provider, local, folder):
    environment = provider.environment | provider.gemini_environment
    return local if request.param == "baseUrl" else PromptStep({"model": request.param}, environment, folder)


def has_format(request):
    body = request.body
    formats = (
        body.get("response_format"),
        body.get("text", {}).get("format"),
        body.get("output_config", {}).get("format"),
    )
    return any(formats) or "responseMimeType" in body.get("generationConfig", {})


def test_a_chat_agent_reads_edits_and_runs(step, provider, folder):
    edit, run = ("edit", {"path": "a.txt", "old": "four", "new": "five"}), ("run", {"command": "cat a.txt"})
    provider.queue(READ, Answer(calls=(edit, run)), Answer("Done."))

    assert step.ask(mode="chat") == StepResult.ok("Done.")
    assert (folder / "a.txt").read_text() == "five\n"
    assert provider.requests[0].tools == [*READING, "write", "edit", "run"]
    assert provider.requests[2].results == ["1\tfour", "Replaced 1 match in a.txt.", "[exit code 0]\nfive"]
    assert len(step.usage) == 3
    assert '[tool] run {"command":"cat a.txt"}\n[result] [exit code 0] five\n' in step.log


@pytest.mark.parametrize("mode", ["plan", "review"])
def test_a_read_only_agent_is_refused_what_it_was_not_offered(local, provider, folder, mode):
    write, run = ("write", {"path": "b", "content": ""}), ("run", {"command": "touch b"})
    provider.queue(Answer(calls=(write, run, ("edit", {"path": "a.txt", "old": "four", "new": ""}))), Answer())

    assert local.ask(mode=mode) == StepResult.ok("Hello.")
    assert provider.requests[0].tools == READING
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("a.txt", "four\n")]
    for tool, result in zip(("write", "run", "edit"), provider.requests[1].results, strict=True):
        assert f"{tool} is not allowed: {mode} mode is read-only." in result
        assert f"[refused] {tool} is not allowed" in local.log


def test_tools_can_be_turned_off(local, provider):
    local.agent |= {"tools": False}
    provider.queue(READ, Answer())

    local.ask(mode="chat")

    assert provider.requests[0].tools == []
    assert "this agent's tools are off" in provider.requests[1].results[0]


def test_the_test_model_touches_nothing(folder):
    assert PromptStep({"model": "test"}, folder=folder).ask(mode="chat") == StepResult.ok("success (no tool calls)")


def test_arguments_that_are_no_json_object_go_back(local, provider):
    provider.queue(Answer(calls=(("read", '{"path": '), ("read", "[]"))), Answer())

    local.ask()

    assert local.log.count("[error] The arguments must be a JSON object.") == 2


def test_an_agent_that_never_answers_is_stopped(local, provider):
    provider.otherwise = lambda _: Answer(calls=(("list", {}),) * 250)

    result = local.ask()

    assert "asked for more than 500 tool calls" in result.message
    assert not result.may_retry
    assert (local.log.count("[tool] "), len(local.usage)) == (500, 3)


def test_a_call_that_was_cut_off_is_not_carried_out(local, provider, folder):
    provider.queue(Answer(calls=(("write", {"path": "a.txt", "content": "fi"}),), ending="length"))

    assert "was cut off" in local.ask(schema=SCORE, mode="chat").message
    assert (folder / "a.txt").read_text() == "four\n"


def test_only_a_history_that_is_sent_again_is_cached(provider, folder):
    provider.queue(READ, Answer())

    PromptStep({"model": "anthropic:claude-sonnet-5-5"}, provider.environment, folder).ask()

    assert ["cache_control" in json.dumps(request.body) for request in provider.requests] == [False, True]


@pytest.mark.parametrize("mode", ["native", "tool", "prompted"])
def test_tools_work_with_a_schema(step, provider, mode):
    step.agent |= {"outputMode": mode}
    provider.queue(READ, Answer({"score": 9}), Answer({"score": 4}))

    assert step.ask(schema=SCORE) == StepResult.ok({"score": 4})
    first, _, last = provider.requests
    assert set(READING) <= set(first.tools)
    assert "score" in json.dumps(first.body)
    assert last.results[0] == "1\tfour"
    if mode == "native":
        takes_turns = step.agent["model"] in ("smol", "google:gemini-2.5-flash")
        assert (has_format(first), has_format(last), bool(last.tools)) == (not takes_turns, True, not takes_turns)


def test_a_model_that_rambles_is_asked_again_under_the_format(local, provider):
    provider.queue(Answer("And so on", ending="length"), Answer({"score": 4}))

    assert local.ask(schema=SCORE) == StepResult.ok({"score": 4})
    assert has_format(provider.requests[1])
    assert "And so on" not in json.dumps(provider.requests[1].body)
    assert len(local.usage) == 2


def test_an_answer_given_before_the_results_is_not_taken(local, provider):
    local.agent |= {"outputMode": "tool"}
    provider.queue(Answer(calls=(("final_answer", {"score": 1}), *READ.calls)), Answer({"score": 4}))

    assert local.ask(schema=SCORE) == StepResult.ok({"score": 4})


@pytest.mark.parametrize("refusal", REFUSALS, ids=lambda refusal: refusal.message[:12])
def test_a_server_that_takes_no_tools_answers_a_read_only_step_only(local, provider, refusal):
    provider.otherwise = lambda request: refusal if request.tools else Answer({"score": 4})

    assert local.ask(schema=SCORE) == StepResult.ok({"score": 4})
    assert f"It takes no tools ({refusal.message})" in local.log
    assert has_format(provider.requests[1])
    assert len(local.usage) == 1
    assert "and chat mode needs them" in local.ask(mode="chat").message


def test_a_complaint_about_one_tool_is_no_refusal_of_all(local, provider):
    provider.queue(Failure(400, "Invalid schema for function 'final_answer' in tools[3]: 'not' is not supported"))

    assert "cannot take this outputSchema" in local.ask(schema=SCORE).message


@pytest.mark.parametrize("supports_tools", [True, False])
def test_llama_server_is_asked_whether_it_would_drop_the_tools(local, provider, supports_tools):
    provider.properties = {"chat_template_caps": {"supports_tools": supports_tools}}
    provider.queue(Answer())

    local.ask()

    assert bool(provider.requests[0].tools) is supports_tools
    assert ("It takes no tools" in local.log) is not supports_tools


def test_a_model_whose_tools_need_the_other_openai_api_still_answers(provider):
    provider.queue(Answer({"score": 4}))
    step = PromptStep({"model": "openai-chat:gpt-6.2-sol"}, provider.environment)

    assert step.ask(schema=SCORE) == StepResult.ok({"score": 4})
    assert "name it as openai:MODEL" in step.log


class SpentError(Exception):
    pass


class Allowance:
    """Admits so many calls."""

    def __init__(self, calls):
        self.calls = calls
        self.heard = []

    def log(self, line):
        pass

    def record(self, entry):
        pass

    def report_usage(self, **_):
        self.heard.append("usage")

    async def admit(self):
        if self.heard.count("usage") == self.calls:
            raise SpentError
        self.heard.append("admit")


def converse(step, allowance, memory=None):
    """The answer or `None`, and the memory as it would come back from the store."""
    from stepwell.adapters.agents.conversation import ModelConversation

    agent = Agent("default", AgentConfig.model_validate(step.agent), step.environment)
    request = AgentRequest("default", step.folder, "chat", None, "Briefing. ", memory, {MARKER_VARIABLE: "key"})

    async def talk(conversation):
        async with conversation.connected():
            try:
                return (await conversation.send("The task.")).text
            except SpentError:
                return None

    with closing(FilePresence(step.folder.with_name("owners"))) as presence:
        conversation = ModelConversation(agent, request, allowance, Bash({}, presence))
        return asyncio.run(talk(conversation)), json.loads(json.dumps(conversation.memory))


def test_a_stopped_conversation_goes_on_without_repeating_anything(step, provider, folder):
    provider.queue(calling("run", command="echo once >>count"), READ, Answer("Done."))
    assert converse(step, Allowance(0)) == (None, None)
    _, state = converse(step, Allowance(1))
    _, state = converse(step, Allowance(0), Memory(state, was_cut_off=True))
    allowance = Allowance(9)

    assert converse(step, allowance, Memory(state, was_cut_off=True)) == ("Done.", None)
    assert allowance.heard == ["admit", "usage"] * 2
    assert (folder / "count").read_text() == "once\n"
    assert provider.requests[-1].results == ["[exit code 0]", "1\tfour"]
    assert json.dumps(provider.requests[-1].body).count("Briefing. The task.") == 1


@pytest.mark.parametrize("state", [None, "an-id", {}, {"session": "an-id"}, {"runner": "model", "messages": [{}]}])
def test_a_memory_that_cannot_be_read_means_a_fresh_start(local, provider, state):
    provider.queue(Answer())

    assert converse(local, Allowance(1), Memory(state, was_cut_off=True)) == ("Hello.", None)
    assert provider.requests[0].body["messages"] == [{"role": "user", "content": "Briefing. The task."}]
