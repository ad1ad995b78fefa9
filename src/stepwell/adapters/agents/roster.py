"""Which agent a name stands for, and with which key. Decided without loading Pydantic AI."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from stepwell.adapters.agents.runners.catalog import RUNNERS
from stepwell.core.errors import nearest, shortened, suggestion
from stepwell.domain.agent_config import AgentConfig
from stepwell.domain.agents import DEFAULT_AGENT, AgentError, AgentMissingHereError
from stepwell.domain.roles import ROLES


@dataclass(frozen=True, slots=True)
class BundledProvider:
    """A provider whose SDK is installed with Stepwell."""

    key_variables: tuple[str, ...]
    url_variable: str
    default_model: str


_OPENAI = BundledProvider(("OPENAI_API_KEY",), "OPENAI_BASE_URL", "openai:gpt-6.2-sol")

# In the order in which a default agent is chosen.
BUNDLED_PROVIDERS = {
    "anthropic": BundledProvider(("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL", "anthropic:claude-sonnet-5-5"),
    "openai": _OPENAI,
    "openai-chat": _OPENAI,
    "openai-responses": _OPENAI,
    "google": BundledProvider(
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"), "GOOGLE_GEMINI_BASE_URL", "google:gemini-3.8-flash"
    ),
}

_LINES_TO_ADD = """\
agents:
  {name}:
    model: MODEL_NAME                   # as your server knows it, or for a hosted model provider:name
    baseUrl: http://127.0.0.1:8080/v1   # any OpenAI-compatible server; leave it out for a hosted model"""


@dataclass(frozen=True, slots=True)
class Agent:
    id: str
    config: AgentConfig
    environment: Mapping[str, str] = field(repr=False)
    note: str | None = None
    """Set if the user did not choose this agent's model."""
    is_role: bool = False
    """All but its instructions are the default agent's."""

    def __str__(self) -> str:
        if self.config.runner is not None:
            return f'Agent "{self.id}" ({", ".join(filter(None, (self.config.runner, self.config.model)))})'
        place = "" if self.config.base_url is None else f" at {self.config.base_url}"
        return f'Agent "{self.id}" ({self.config.model}{place})'

    @property
    def bundled_provider(self) -> BundledProvider | None:
        provider, _, name = self.config.model.partition(":")
        return BUNDLED_PROVIDERS.get(provider) if name and not (self.config.base_url or self.config.runner) else None

    @property
    def is_fully_checked(self) -> bool:
        """False where only Pydantic AI knows whether the provider exists and what it needs."""
        return self.config.base_url is not None or self.bundled_provider is not None

    def setting(self, key: str) -> str:
        """Where the user changes one of this agent's keys."""
        entry = DEFAULT_AGENT if self.is_role else self.id
        if self.note is not None:
            return f"{key} on a new agents.{entry} entry in stepwell.yaml"
        return f"agents.{entry}.{key} in stepwell.yaml"

    def key(self, provider_variables: Sequence[str] = ()) -> "ApiKey | None":
        """The key in the variable that `apiKeyEnv` names, or else in the provider's. `None` if none is needed."""
        variables = [self.config.api_key_env] if self.config.api_key_env else provider_variables
        if not variables:
            return None
        key = _first_key(self.environment, variables)
        if key is None:
            raise AgentMissingHereError(
                f"{self} needs an API key, and {variables[0]} is not set. "
                f"Export it, or name another variable in {self.setting('apiKeyEnv')}."
            )
        if not (key.secret.isascii() and key.secret.isprintable()):
            raise AgentError(f"{self} cannot use {key.variable}: it holds characters that no key has. Set it again.")
        return key


@dataclass(frozen=True, slots=True)
class ApiKey:
    variable: str
    secret: str = field(repr=False)


class Roster:
    def __init__(self, agents: Mapping[str, AgentConfig], environment: Mapping[str, str]) -> None:
        self._agents = agents
        self._environment = environment

    def find(self, agent_id: str) -> Agent:
        """Raises `AgentError` if there is no such agent, or if it lacks a key that it is known to need."""
        entry = self._agents.get(agent_id)
        own = entry.instructions if entry and entry.instructions is not None else ROLES.get(agent_id)
        if entry is not None and not entry.is_role:
            agent = Agent(agent_id, entry.model_copy(update={"instructions": own}), self._environment)
        elif agent_id == DEFAULT_AGENT:
            agent = _instructed(self._default_from_path or self._default_from_keys(), own)
        elif entry is not None or agent_id in ROLES:
            agent = replace(_instructed(self.find(DEFAULT_AGENT), own), id=agent_id, is_role=True)
        else:
            name = shortened(agent_id)
            known = f"It has {self._names()}. " if self._agents else ""
            add = f"{known}To add it:\n\n{_LINES_TO_ADD.format(name=name)}"
            role = nearest(agent_id, ROLES, cutoff=0.8)
            fix = suggestion(agent_id, [*self._agents, DEFAULT_AGENT, *filter(None, [role])], add)
            raise AgentError(f'There is no agent "{name}" in stepwell.yaml. {fix}')
        agent.key(agent.bundled_provider.key_variables if agent.bundled_provider else ())
        return agent

    @cached_property
    def _default_from_path(self) -> Agent | None:
        for runner, facts in RUNNERS.items():
            if facts.program and shutil.which(facts.program, path=self._environment.get("PATH", "")):
                note = (
                    f"The default agent is {runner}, because {facts.program} is on PATH. "
                    "To choose another, set agents.default in stepwell.yaml."
                )
                return Agent(DEFAULT_AGENT, AgentConfig(runner=runner), self._environment, note)
        return None

    def _default_from_keys(self) -> Agent:
        for provider in BUNDLED_PROVIDERS.values():
            if key := _first_key(self._environment, provider.key_variables):
                note = (
                    f"The default agent is {provider.default_model}, because {key.variable} is set. "
                    "To choose another, set agents.default.model in stepwell.yaml."
                )
                return Agent(DEFAULT_AGENT, AgentConfig(model=provider.default_model), self._environment, note)
        *others, last = dict.fromkeys(provider.key_variables[0] for provider in BUNDLED_PROVIDERS.values())
        use_another = f"Give the step an agentId ({self._names()}), or export" if self._agents else "Export"
        raise AgentMissingHereError(
            f"There is no default agent. {use_another} {', '.join(others)} or {last}, "
            "or install Claude Code or Codex, "
            f"or add these lines to stepwell.yaml:\n\n{_LINES_TO_ADD.format(name=DEFAULT_AGENT)}"
        )

    def _names(self) -> str:
        return shortened(", ".join(f'"{name}"' for name in self._agents), 200)


def _instructed(agent: Agent, more: str | None) -> Agent:
    instructions = "\n\n".join(filter(None, (agent.config.instructions, more))) or None
    return replace(agent, config=agent.config.model_copy(update={"instructions": instructions}))


def _first_key(environment: Mapping[str, str], variables: Sequence[str]) -> ApiKey | None:
    keys = (ApiKey(variable, environment.get(variable, "").strip()) for variable in variables)
    return next((key for key in keys if key.secret), None)
