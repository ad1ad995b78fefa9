"""The `orchestration.*` bodies."""

from collections.abc import Iterator
from functools import partial

from pydantic import Field

from stepwell.bodies.refusals import refusals_failing_the_step
from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Count, Model, StepDefinition
from stepwell.core.errors import Problem
from stepwell.core.records import OWN_EVENTS
from stepwell.core.results import ResultKind, StepResult
from stepwell.core.values import Json
from stepwell.domain.plan_templates import AWAIT_APPROVAL_BODY, PROPOSE_BODY, TRACK_BODY
from stepwell.domain.plans import APPROVED, DECLINED, PlanPort, Stage, TaskStatus
from stepwell.domain.tickets import TicketPort
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body


class ApprovalConfig(Model):
    plan_id: str = Field(description="A stored plan.")
    task: str = Field(description="The id of one of its tasks.")
    revision: Count | None = Field(None, description="Fail if the plan has another. Default: whichever is newest.")


class TrackConfig(Model):
    plan_id: str = Field(description="A stored plan.")
    revision: Count = Field(description="The revision that this run carries out.")
    task: str | None = Field(None, description="Default: the whole plan, and its parent ticket.")
    stage: Stage = Field(description="`done`, `stopped`, or `running`, which waits until the ticket has ended.")
    result: Json = Field(None, description="What the ticket gets with `done`.")


class ProposeConfig(Model):
    goal: str = Field(description="What the plan is for.", json_schema_extra=hints.MULTILINE)
    proposal: dict[str, Json] = Field(
        description="`roles`, `tasks`, `synthesis` and `budgetUsd`, as in a plan's file.", json_schema_extra=hints.YAML
    )
    repo: str | None = Field(None, description="The roles work in a new worktree of it.", json_schema_extra=hints.REPO)
    revises: str | None = Field(None, description="A plan that this run has proposed, and that has not started.")


def _check_deadline(step: StepDefinition) -> Iterator[Problem]:
    if "awaitApproval" not in step.extras:
        message = "this fails its run after suspendedStepTimeout. To wait on, add extras.awaitApproval: true."
        yield Problem(message, ("extras",), "warning")


_AWAIT_APPROVAL = BodyDeclaration(
    AWAIT_APPROVAL_BODY,
    "Waits until a person has decided on a task of a [plan](plans.md). Routes `approved` or `declined`.",
    ApprovalConfig,
    routes=lambda _: (APPROVED, DECLINED),
    plain_route=APPROVED,
    check=_check_deadline,
    title="Await a decision",
)
_TRACK = BodyDeclaration(
    TRACK_BODY, "Moves a plan or an approved task on, and its ticket with it.", TrackConfig, title="Track a plan"
)
_PROPOSE = BodyDeclaration(
    PROPOSE_BODY,
    "Stores a plan for a person to decide on. Outputs `{planId, revision, problems}`.",
    ProposeConfig,
    title="Propose a plan",
)


def plan_bodies(plans: PlanPort, tickets: TicketPort) -> list[Body]:
    return [
        Body(_AWAIT_APPROVAL, partial(_await_approval, plans)),
        Body(_TRACK, partial(_track, plans, tickets)),
        Body(_PROPOSE, partial(_propose, plans)),
    ]


async def _await_approval(plans: PlanPort, ctx: StepContext[ApprovalConfig]) -> StepResult:
    """Each call asks the plan itself, so no wake-up can pass for an approval."""
    config = ctx.config
    with refusals_failing_the_step():
        progress, event = await plans.watch(config.plan_id, config.revision, config.task, ctx.run_id)
    if progress.decision is None:
        reason = f'a person is to decide on task "{config.task}". See: stepwell plans show {config.plan_id}'
        return StepResult.suspend(event, reason=reason)
    route = DECLINED if progress.status is TaskStatus.DECLINED else APPROVED
    ctx.log(f"[{route} by {progress.decision.by}] {progress.decision.reason}".rstrip())
    return StepResult(ResultKind.OK, route_key=route)


async def _track(plans: PlanPort, tickets: TicketPort, ctx: StepContext[TrackConfig]) -> StepResult:
    """`running` stays open beside the work, so that a retry of the run calls it again, and the ticket follows."""
    config, event = ctx.config, f"{OWN_EVENTS}tracked:{ctx.idempotency_key}"
    run_id = ctx.renderer.run["id"]  # Under finally too, it is the outer run's.
    if ctx.wakeups:
        return StepResult.ok()
    with refusals_failing_the_step():
        plan = await plans.track(config.plan_id, config.revision, config.task, config.stage, config.result, run_id)
        if config.stage == "running" and plan.run_id == run_id:
            ticket = plan.ticket if config.task is None else plan.progress_of(config.task).ticket
            if ticket is not None and await tickets.watch([ticket], ctx.run_id, event):
                return StepResult.suspend(event, reason=f"it keeps ticket {ticket} up to date")
    return StepResult.ok(config.result) if config.stage == "done" and config.task is None else StepResult.ok()


async def _propose(plans: PlanPort, ctx: StepContext[ProposeConfig]) -> StepResult:
    config = ctx.config
    proposal = config.proposal | {"goal": config.goal, "repo": config.repo}
    with refusals_failing_the_step():
        plan, problems = await plans.file(
            proposal, config.revises or None, key=ctx.idempotency_key, run_id=ctx.renderer.run["id"]
        )
    for problem in problems:
        ctx.log(f"[problem] {problem}")
    return StepResult.ok({"planId": plan and plan.id, "revision": plan and plan.revision, "problems": list(problems)})
