"""Puts a step's questions to agents: in its space, within its budgets, and paying for each answer once."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from stepwell.bodies.agents.answers import sound_answer
from stepwell.bodies.agents.meter import Meter
from stepwell.bodies.agents.quoting import briefing
from stepwell.bodies.step_variables import step_variables
from stepwell.core.results import StepResult, held
from stepwell.core.values import Json, as_text, well_formed
from stepwell.domain.agents import AgentDispatchPort, AgentError, AgentRequest, Memory, Mode
from stepwell.domain.budgets import BudgetPort, BudgetSpentError
from stepwell.domain.messaging import Exchange, MessagingPort, Post, Seat
from stepwell.domain.notebook import NotebookPort
from stepwell.engine.context import StepContext


@dataclass(frozen=True, slots=True)
class Question:
    agent_id: str
    prompt: str
    schema: dict[str, Json] | None = None
    name: str = ""
    """Tells a step's several questions apart. The answer to a named one is kept for the step's later calls."""


@dataclass(frozen=True)
class Consultant:
    agents: AgentDispatchPort
    messaging: MessagingPort
    budgets: BudgetPort
    notebook: NotebookPort

    def preflight(self, agent_ids: Iterable[str]) -> list[str]:
        return [note for agent_id in agent_ids for note in self.agents.preflight(agent_id)]

    async def sit(
        self, ctx: StepContext, space_id: str | None, mode: Mode, work: "Callable[[Sitting], Awaitable[StepResult]]"
    ) -> StepResult:
        """`mode` counts only outside a space."""
        is_first_call = ctx.attempt == 1 and ctx.wakeups is None
        notes = {} if is_first_call else await self.notebook.read(ctx.run_id, ctx.idempotency_key)
        try:
            return await work(Sitting(self, ctx, space_id, mode, notes))
        except BudgetSpentError as error:
            ctx.log(f"[budget] {error}")
            return held(str(error), error.event, error.until_ms)
        except AgentError as error:
            return StepResult.failed(str(error), retry=error.retry)


@dataclass(frozen=True)
class Sitting:
    """One call of a body."""

    consultant: Consultant
    ctx: StepContext
    space_id: str | None
    mode: Mode
    notes: dict[str, Json]

    async def ask(self, question: Question) -> Json:
        if not question.prompt.strip():
            raise AgentError(
                "The prompt is empty. Give it text, or skip the step with `when` if it has nothing to ask."
            )
        if "answer" in (note := self.notes.get(question.name, {})):
            return note["answer"]
        meter = Meter(self.ctx, self.consultant.budgets, question.agent_id, question.name)
        if await meter.admit() is not None:
            await asyncio.to_thread(self.consultant.agents.require_price, question.agent_id)
        try:
            answer = await self._converse(question, meter, note if note.get("attempt") == self.ctx.attempt else None)
        except AgentError:
            await meter.settle()
            raise
        if question.name:
            await self._note(question, {"answer": answer})
        await meter.settle()
        return answer

    async def _converse(self, question: Question, meter: Meter, cut_off: dict[str, Json] | None) -> Json:
        ctx, messaging, agent_id = self.ctx, self.consultant.messaging, question.agent_id
        key, folder = f"{ctx.idempotency_key}/{question.name}", ctx.folder
        seat = Seat(self.mode) if self.space_id is None else await messaging.join(self.space_id, agent_id, key)
        position, memory = seat.position, None if seat.memory is None else Memory(seat.memory, briefing(seat.unseen))
        if cut_off is not None:
            position, memory = cut_off["position"], Memory(cut_off["memory"], was_cut_off=True)
        request = AgentRequest(
            agent_id, folder, seat.mode, question.schema, briefing(seat.posts), memory, step_variables(ctx), ctx.mask
        )
        async with self.consultant.agents.converse(request, meter) as conversation:
            try:
                answer = await sound_answer(conversation, agent_id, question.prompt, question.schema, meter.log)
            except BudgetSpentError:
                if (state := conversation.memory) is not None:
                    await self._note(question, {"attempt": ctx.attempt, "memory": state, "position": position})
                raise
            state = ctx.mask.value(conversation.memory)[0]
        meter.refuse_unpriced()
        if self.space_id is not None:
            prompt, said = (ctx.mask.text(well_formed(text)) for text in (question.prompt, as_text(answer)))
            posts = (Post(f"step {ctx.step.id}", prompt), Post(agent_id, said, is_agent=True))
            await messaging.record(self.space_id, Exchange(key, ctx.run_id, agent_id, posts, state, position))
        return answer

    async def _note(self, question: Question, note: dict[str, Json]) -> None:
        ctx = self.ctx
        masked = {name: ctx.mask.value(value)[0] for name, value in note.items()}
        await self.consultant.notebook.write(ctx.run_id, ctx.idempotency_key, question.name, masked)
