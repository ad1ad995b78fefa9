"""Builds the Pydantic AI model that an agent's configuration describes. Slow, so not for the event loop."""

import re
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model, known_model_names
from pydantic_ai.providers import Provider, infer_provider_class

from stepwell.adapters.agents.roster import BUNDLED_PROVIDERS, Agent, ApiKey
from stepwell.core.errors import suggestion
from stepwell.domain.agents import AgentError, AgentMissingHereError

_GATEWAY = "gateway/"


@dataclass(frozen=True, slots=True)
class BuiltModel:
    model: Model
    key: ApiKey | None
    client: AbstractAsyncContextManager[object]
    """Leaving it closes the HTTP client."""
    drops_tools: Callable[[], Awaitable[bool]] | None = None
    """Asks a server that could leave tools out without saying so."""

    async def takes_tools(self) -> bool:
        """As far as can be told without calling the model."""
        return self.model.profile.get("supports_tools", True) and not (self.drops_tools and await self.drops_tools())


def build_model(agent: Agent) -> BuiltModel:
    if agent.config.base_url is not None:
        from stepwell.adapters.agents.endpoint import drops_tools, endpoint_model

        key = agent.key()
        model = endpoint_model(agent.config.model, agent.config.base_url, key)
        return BuiltModel(model, key, model.client, partial(drops_tools, model))
    try:
        return _hosted_model(agent)
    except ImportError as error:
        command = re.search(r"pip install [^`\n]+", str(error))
        fix = f"Install it beside Stepwell: {command[0]}" if command else str(error)
        raise AgentMissingHereError(f"{agent} needs its provider's package, which is not installed. {fix}") from error
    except AgentError:
        raise
    except Exception as error:
        # Each provider's SDK has its own errors for a missing region, account or credential.
        cause = str(error).partition(" To try Pydantic AI")[0] if isinstance(error, UserError) else repr(error)
        raise AgentMissingHereError(f"{agent} is not set up: {cause}") from error


def _hosted_model(agent: Agent) -> BuiltModel:
    if agent.config.model == "test":
        return BuiltModel(model := infer_model("test"), None, model)
    provider_name, provider_class = _provider_of(agent)
    make: Callable[..., Provider[Any]] = provider_class
    key_variables = provider_class.credential_env_vars
    if provider_name.startswith(_GATEWAY):
        from pydantic_ai.providers import gateway

        make = partial(gateway.gateway_provider, provider_name.removeprefix(_GATEWAY))
        key_variables = gateway.API_KEY_ENV_VARS
    key = agent.key(key_variables)
    options = {} if key is None else {"api_key": key.secret}
    if agent.bundled_provider and (url := agent.environment.get(agent.bundled_provider.url_variable)):
        options["base_url"] = url
    model = infer_model(agent.config.model, lambda _: make(**options))
    return BuiltModel(model, key, model)


def _provider_of(agent: Agent) -> tuple[str, type[Provider[Any]]]:
    provider, colon, name = agent.config.model.partition(":")
    own_server = f"For a model on your own server, set {agent.setting('baseUrl')}."
    if not (colon and name):
        full_names = (known for known in known_model_names() if known.endswith(f":{provider}"))
        likely = min(
            full_names, key=lambda known: (known.partition(":")[0] not in BUNDLED_PROVIDERS, known), default=""
        )
        fix = f'Did you mean "{likely}"?' if likely else "Write a hosted model as provider:name."
        raise AgentError(f"{agent} does not name both a provider and a model. {fix} {own_server}")
    try:
        return provider, infer_provider_class(provider)
    except (ValueError, UserError):
        providers = sorted({known.partition(":")[0] for known in known_model_names() if ":" in known})
        listed = ", ".join(known for known in providers if not known.startswith(_GATEWAY))
        fix = suggestion(provider, providers, f"Providers include {listed}.")
        raise AgentError(f'{agent} names the unknown provider "{provider}". {fix} {own_server}') from None
