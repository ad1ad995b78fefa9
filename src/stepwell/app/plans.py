"""The use cases for plans."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from stepwell.app.budgeting import Budgeting, checked_micros
from stepwell.app.gates import LONGEST_REASON, user_name
from stepwell.app.people import refuse_inside_a_step
from stepwell.app.planning import Planning
from stepwell.app.runs import RunHandle, Runs
from stepwell.app.runtime import Runtime
from stepwell.app.templates import Checker, TemplateText
from stepwell.core.definition import MOST_DOLLARS, PipelineDefinition
from stepwell.core.durations import as_datetime
from stepwell.core.errors import ConflictError, NotFoundError, StepwellError, shortened
from stepwell.core.graph import Graph, Startable
from stepwell.core.records import RunRecord
from stepwell.core.statuses import Status
from stepwell.core.values import well_formed
from stepwell.domain import plan_changes
from stepwell.domain.agents import AgentError
from stepwell.domain.plan_templates import compile_plan, planning_template
from stepwell.domain.plans import Decision, Plan, PlanStatus, plan_number
from stepwell.domain.proposals import LONGEST_TEXT
from stepwell.formats.document import read_text, refusal

if TYPE_CHECKING:
    from stepwell.formats.plans import PlanFile


class Plans:
    """`workspace.plans`. Wherever a plan is named, `P-12` or `12` will do.

    A decision names the revision that the person has read. As with gates, it is only stored: the plan's run goes on
    at `runs.resume(plan.run_id)`, unless a process drives it or a server is up.
    """

    def __init__(self, runtime: Runtime, checker: Checker, runs: Runs) -> None:
        self._runtime = runtime
        self._planning = Planning(runtime)
        self._checker = checker
        self._runs = runs

    async def propose(
        self,
        goal: str,
        *,
        agent: str = "planner",
        allow_chat: bool = False,
        repo: str | None = None,
        budget_usd: float | None = None,
    ) -> RunHandle:
        """Starts the run in which an agent proposes a plan. Once that has ended, `newest(proposed_by=…)` has it.

        `budget_usd` limits that run, and also the budget that the plan may ask for.
        """
        for name, text in (("goal", goal), ("agent", agent), ("repo", "." if repo is None else repo)):
            if not text.strip() or "\0" in text or len(text) > LONGEST_TEXT:
                raise StepwellError(f"the {name} must be text of 1 to {LONGEST_TEXT:,} characters, with no NUL.")
        agent, most_usd = well_formed(agent), budget_usd
        if budget_usd is not None:
            checked_micros(budget_usd)
        else:
            with suppress(AgentError):  # A budget over an unpriced agent would refuse the plan's run.
                await asyncio.to_thread(self._runtime.built_ins.agents.require_price, agent)
                most_usd = MOST_DOLLARS
        template = planning_template(
            agent, self._planning.agents, may_chat=allow_chat, repo=repo and well_formed(repo), most_usd=most_usd
        )
        return await self._runs.start(template, {"goal": well_formed(goal)}, budget_usd=budget_usd)

    async def create(self, source: str | Path | TemplateText) -> Plan:
        """Stores a plan from a file, with no agent. Raises `InvalidFileError` on any problem."""
        return await self._planning.create((await self._read(source)).proposal)

    async def get(self, plan: str, *, revision: int | None = None) -> Plan:
        """The newest revision by default."""
        number = self._planning.number_of(plan)
        return await self._runtime.stores.plans.get(number, revision)

    async def newest(self, *, limit: int = 50, proposed_by: str | None = None, before: str | None = None) -> list[Plan]:
        """Newest first. `proposed_by` is a run's whole id, and `before` a plan's."""
        if not self._runtime.has_database:
            return []
        last = None if before is None else self._planning.number_of(before)
        proposed_by = proposed_by and well_formed(proposed_by)
        return await self._runtime.stores.plans.newest(limit=limit, before=last, proposed_by=proposed_by)

    async def export(self, plan: str, *, revision: int | None = None) -> str:
        """As YAML, for `revise` or `create`."""
        from stepwell.formats.plans import write_plan

        return await asyncio.to_thread(write_plan, await self.get(plan, revision=revision))

    async def template(self, plan: str, *, revision: int | None = None) -> PipelineDefinition:
        """What its run carries out."""
        found = await self.get(plan, revision=revision)
        plan_changes.require_sound(found)
        return compile_plan(found)

    async def revise(self, plan: str, source: str | Path | TemplateText) -> Plan:
        """Makes a file the next revision, which needs approval afresh, and cancels the run of the last."""
        refuse_inside_a_step(self._runtime, "revise a plan")
        last, (proposal, origin, base) = await self.get(plan), await self._read(source)
        file = source.file if isinstance(source, TemplateText) else str(source)
        if origin is not None and plan_number(origin) != plan_number(last.id):
            fix = f"To use it for {last.id}, remove its keys plan and revision."
            raise refusal(file, None, f"this was exported from plan {shortened(origin)}. {fix}")

        def revise(found: Plan, run: RunRecord | None) -> Plan:
            # Once a run has stopped, the same plan again is a way to go on without it.
            has_stopped = found.run_id is not None and (run is None or run.status.has_ended)
            if found.proposal == proposal and not found.problems and not has_stopped:
                return found
            if base not in (None, found.revision):
                fix = f"Export it again or, to overwrite that, write revision: {found.revision}"
                raise ConflictError(f"{file} is of revision {base}, but {found.id} is at {found.revision}. {fix}")
            if run is not None and run.status is Status.RUNNING:
                raise ConflictError(f"plan {found.id} is at work. Wait for that, or first: stepwell cancel {run.id}")
            return plan_changes.revised(found, proposal, ())

        revised = await self._planning.change(last.id, revise)
        if revised.revision != last.revision:
            await self._see_cancelled(await self.get(last.id, revision=revised.revision - 1))
        return revised

    async def approve(
        self, plan: str, tasks: Collection[str] | None = None, *, revision: int = 1, by: str | None = None
    ) -> Plan:
        """Approves the named tasks, or all that are unapproved. The first approval stores the plan's run.

        `held_back` of the result has the tasks that still lack the approval of one that they depend on.
        """
        tasks, decision = self._decision("approve a plan", tasks, "", by)
        found = await self.get(plan)
        plan_changes.require_current(found, revision)
        plan_changes.require_sound(found)
        start = await self._new_run(found) if found.status is PlanStatus.PROPOSED else None

        def approve(current: Plan, run: RunRecord | None) -> Plan:
            plan_changes.require_current(current, revision)
            if current.status in (PlanStatus.STARTED, PlanStatus.STOPPED) and run is None:
                fix = f"A new revision keeps what is done. {plan_changes.how_to_edit(current)}"
                raise ConflictError(f"the run of plan {current.id} has been pruned. {fix}")
            return plan_changes.approved(current, tasks, decision, start[0].id if start else "")

        return await self._planning.change(found.id, approve, start=start)

    async def reject(
        self,
        plan: str,
        tasks: Collection[str] | None = None,
        *,
        revision: int = 1,
        reason: str = "",
        by: str | None = None,
    ) -> Plan:
        """Declines the named tasks, or all that are unapproved, and with them those that depend on them.

        With none named, a plan that has not started, or has stopped, is rejected as a whole.
        """
        tasks, decision = self._decision("reject a plan", tasks, reason, by)

        def decline(current: Plan, _: RunRecord | None) -> Plan:
            plan_changes.require_current(current, revision)
            return plan_changes.declined(current, tasks, decision)

        changed = await self._planning.change(plan, decline)
        if changed.status is PlanStatus.REJECTED:
            await self._see_cancelled(changed)
        return changed

    def _decision(
        self, deed: str, tasks: Collection[str] | None, reason: str, by: str | None
    ) -> tuple[list[str] | None, Decision]:
        runtime = self._runtime
        refuse_inside_a_step(runtime, deed)
        if tasks is not None and not tasks:
            raise StepwellError("the list of tasks is empty. Name some, or leave it out to mean all.")
        if len(reason) > LONGEST_REASON:
            raise StepwellError(f"the reason is longer than the limit of {LONGEST_REASON:,} characters. Shorten it.")
        who, why = (runtime.mask.text(well_formed(text)) for text in (by or user_name(), reason))
        decision = Decision(shortened(who, 200), as_datetime(runtime.clock.now()), why)
        named = [tasks] if isinstance(tasks, str) else tasks
        return None if named is None else [well_formed(task) for task in named], decision

    async def _read(self, source: str | Path | TemplateText) -> "PlanFile":
        from stepwell.formats.plans import read_plan

        if not isinstance(source, TemplateText):
            source = TemplateText(await asyncio.to_thread(read_text, Path(source), str(source)), str(source))
        read = await asyncio.to_thread(read_plan, source.text, source.file, self._planning.agents)
        if secrets := self._runtime.mask.value(read.proposal.to_json())[1]:
            raise refusal(source.file, None, f"this holds the value of {min(secrets)}, which is a secret. Remove that.")
        return read

    async def _new_run(self, plan: Plan) -> tuple[RunRecord, Graph]:
        """All that could refuse the run is checked here, before any decision is stored."""
        runtime, graph = self._runtime, self._checker.check(compile_plan(plan)).graph
        budgeting = Budgeting(runtime)
        try:
            notes = runtime.bodies().preflight(graph.all_steps())
            if plan.proposal.budget_usd is not None or budgeting.daily_micros is not None:
                await budgeting.refuse_unpriced(graph.all_steps())
        except StepwellError as error:
            raise StepwellError(f"plan {plan.id} cannot start: {error}\n{plan_changes.how_to_edit(plan)}") from None
        return runtime.engine.new_run(Startable(graph, plan.revision, is_enabled=True), {}, notes, "manual"), graph

    async def _see_cancelled(self, plan: Plan) -> None:
        """The request was stored with the change. Without this, the run would end only at its next `resume`."""
        if plan.run_id is not None:
            with suppress(ConflictError, NotFoundError):
                await self._runs.cancel(plan.run_id)
