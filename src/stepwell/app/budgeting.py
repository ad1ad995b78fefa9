"""The budget port, and what a budget asks of a run before it starts."""

import asyncio
from collections.abc import Iterable

from stepwell.app.runtime import Runtime
from stepwell.bodies.agents.prompt import PROMPT_AGENT, prompted_agents
from stepwell.bodies.agents.team import TEAM_DISPATCH, team_agents
from stepwell.bodies.gate import GATE, deciding_agents
from stepwell.core.definition import MOST_DOLLARS, StepDefinition
from stepwell.core.errors import MissingHereError, StepwellError
from stepwell.domain.budgets import Standing, micros_of


def checked_micros(budget_usd: float) -> int:
    if not 0 <= budget_usd <= MOST_DOLLARS:
        raise StepwellError(f"a budget is from 0 to {MOST_DOLLARS:,} dollars, and {budget_usd} is not. Try 2.50.")
    return micros_of(budget_usd)


class Budgeting:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    @property
    def daily_micros(self) -> int | None:
        dollars = self._runtime.config.daily_budget_usd
        return None if dollars is None else micros_of(dollars)

    async def standing(self, run_id: str) -> Standing:
        runtime = self._runtime
        standing = await runtime.stores.budgets.standing(run_id, self.daily_micros, runtime.clock.now())
        for budget, percent in standing.unannounced:
            await runtime.stores.budgets.announce(budget, percent, run_id, runtime.clock.now())
            runtime.on_news()
        return standing

    async def refuse_unpriced(self, steps: Iterable[StepDefinition]) -> None:
        """Agents that are named by a placeholder, or in a child run, are refused when their step comes."""
        first_step = {agent_id: step.id for step in reversed([*steps]) for agent_id in self._agents_of(step)}
        for agent_id, step_id in first_step.items():
            try:
                await self._require_price(agent_id)
            except StepwellError as error:
                raise StepwellError(f'step "{step_id}": {error}') from None

    async def _require_price(self, agent_id: str) -> None:
        """Ahead of the step, which asks again."""
        try:
            await asyncio.to_thread(self._runtime.built_ins.agents.require_price, agent_id)
        except MissingHereError:
            if self._runtime.config.temporal is None:
                raise

    def _agents_of(self, step: StepDefinition) -> list[str]:
        if step.body_key == TEAM_DISPATCH.key:
            return team_agents(step, self._runtime.config.teams)
        if step.body_key == GATE.key:
            return deciding_agents(step)
        return prompted_agents(step) if step.body_key == PROMPT_AGENT.key else []
