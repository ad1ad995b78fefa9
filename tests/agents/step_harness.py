"""Calls the body and the real adapter without the engine."""

import asyncio
import tempfile
from pathlib import Path
from types import SimpleNamespace

import psutil

from stepwell.adapters.agents.dispatcher import AgentDispatcher
from stepwell.adapters.bash import Bash
from stepwell.adapters.presence import FilePresence
from stepwell.bodies.agents.consulting import Consultant
from stepwell.bodies.agents.prompt import PromptAgentConfig, prompt_agent_body
from stepwell.core.definition import StepDefinition
from stepwell.core.masking import SecretMask
from stepwell.domain.agent_config import AgentConfig
from stepwell.domain.budgets import Standing
from stepwell.engine.context import StepContext


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class PromptStep:
    def __init__(self, agent, environment=None, folder=None):
        self.agent = agent
        """The default agent, as stepwell.yaml spells it."""
        self.environment = environment or {}
        self.folder = folder
        self.usage = []
        self.log = ""

    def ask(self, prompt="Say hello.", schema=None, mode="review"):
        return asyncio.run(self.call(prompt, schema, mode))

    async def call(self, prompt="Say hello.", schema=None, mode="review"):
        agents = {"default": AgentConfig.model_validate(self.agent)} if self.agent else {}
        step = StepDefinition.model_validate({"id": "ask", "prompt": prompt, "outputSchema": schema})
        with tempfile.TemporaryDirectory() as scratch:
            around = SimpleNamespace(
                step=step, run_id="run", idempotency_key="key", folder=self.folder or Path(scratch)
            )
            mask = SecretMask().covering(self.environment)
            ctx = StepContext(around, 1, None, self, mask, self._hear, lambda: asyncio.sleep(0))
            ctx.config = PromptAgentConfig(prompt=prompt, mode=mode)
            presence = FilePresence(Path(scratch) / ".owners")
            dispatcher = AgentDispatcher(agents, self.environment, presence, Bash(self.environment, presence))
            try:
                return await prompt_agent_body(Consultant(dispatcher, None, self, None)).function(ctx)
            finally:
                presence.close()

    async def standing(self, run_id):
        return Standing(run_id, (), 0, 0)

    def write(self, text):
        self.log += text

    def transcribe(self, line):
        pass

    def _hear(self, charge):
        self.usage.append(charge.usage)
