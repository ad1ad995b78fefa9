"""Stands between one agent and its step: counts what it spends, and stops it at a budget."""

from stepwell.core.errors import shortened
from stepwell.core.values import well_formed
from stepwell.domain.agents import AgentError
from stepwell.domain.budgets import BudgetPort, BudgetSpentError, Standing
from stepwell.domain.transcripts import Entry
from stepwell.engine.context import StepContext, transcribe

_MOST_SAID = 200_000
_MOST_OF_A_TOOL = 20_000
_LONGEST_NAME = 200


class Meter:
    def __init__(self, ctx: StepContext, budgets: BudgetPort, agent_id: str, thread: str = "") -> None:
        self._ctx = ctx
        self._budgets = budgets
        self._agent_id = agent_id
        self._thread = thread
        self._has_budget = self._has_unpriced_call = False

    def log(self, line: str) -> None:
        self._ctx.log(f"{self._thread}: {line}" if self._thread else line)

    def record(self, entry: Entry) -> None:
        most = _MOST_SAID if entry.kind in ("prompt", "message") else _MOST_OF_A_TOOL
        text = self._masked(entry.text)
        names = {"agentId": self._agent_id, "thread": self._thread, "tool": entry.tool, "callId": entry.call_id}
        kept = {field: shortened(self._masked(name), _LONGEST_NAME) for field, name in names.items() if name}
        left_out = max(0, len(text) - most)
        transcribe(self._ctx, {"kind": entry.kind, "text": text[:most], "charactersLeftOut": left_out, **kept})

    def report_usage(self, *, input_tokens: int = 0, output_tokens: int = 0, cost_usd: float | None) -> None:
        self._has_unpriced_call |= cost_usd is None
        self._ctx.report_usage(
            input_tokens=input_tokens, output_tokens=output_tokens, cost_usd=cost_usd, account=self._agent_id
        )

    async def admit(self) -> float | None:
        standing = await self._standing()
        self.refuse_unpriced()
        if (budget := standing.tightest) is None:
            return None
        if not budget.left_micros:
            raise BudgetSpentError(standing, budget)
        return budget.left_micros / 1_000_000

    async def settle(self) -> None:
        """Has the last call's spend held against the thresholds."""
        if self._has_budget:
            await self._standing()

    def refuse_unpriced(self) -> None:
        if self._has_budget and self._has_unpriced_call:
            raise AgentError(
                f'Agent "{self._agent_id}" made a call of unknown cost, which a budget cannot count. '
                "The step's log says what was missing. Use an agent that reports it, or remove the budget."
            )

    def _masked(self, text: str) -> str:
        """Before it is cut, which would hide a secret from the mask."""
        return self._ctx.mask.text(well_formed(text))

    async def _standing(self) -> Standing:
        await self._ctx.stored()
        standing = await self._budgets.standing(self._ctx.run_id)
        self._has_budget = bool(standing.budgets)
        return standing
