"""What decisions, progress and revisions do to a plan. Repeating a change leaves the plan as it is."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from stepwell.core.errors import ConflictError
from stepwell.domain.plans import Decision, Plan, PlanStatus, Stage, TaskProgress, TaskStatus
from stepwell.domain.proposals import Proposal

_UNDER_WAY = (PlanStatus.STARTED, PlanStatus.STOPPED)


def require_current(plan: Plan, revision: int) -> None:
    if revision != plan.revision:
        raise ConflictError(
            f"plan {plan.id} is at revision {plan.revision}, not {revision}, and only its newest revision counts. "
            f"Read that with: stepwell plans show {plan.id}"
        )


def require_sound(plan: Plan) -> None:
    if plan.problems:
        listed = "".join(f"\n  {problem}" for problem in plan.problems)
        raise ConflictError(f"plan {plan.id} is invalid:{listed}\n{how_to_edit(plan)}")


def require_open(plan: Plan) -> None:
    if plan.status in (PlanStatus.DONE, PlanStatus.REJECTED):
        raise ConflictError(
            f"plan {plan.id} is {plan.status}, and stays so. To use it again, export it and: stepwell plans create FILE"
        )


def awaits_a_person(plan: Plan) -> bool:
    """To decide on it or on some of its tasks, or to mend it."""
    if plan.status in _UNDER_WAY:
        return bool(plan.tasks_that_are(TaskStatus.UNAPPROVED))
    return plan.status in (PlanStatus.INVALID, PlanStatus.PROPOSED)


def how_to_edit(plan: Plan) -> str:
    return f"To edit it: stepwell plans export {plan.id} > plan.yaml, then: stepwell plans revise {plan.id} plan.yaml"


def approved(plan: Plan, tasks: Collection[str] | None, decision: Decision, run_id: str) -> Plan:
    """`None` means all that are unapproved. `run_id` counts only if the plan has no run yet."""
    for task in tasks or ():
        if (progress := plan.progress_of(task)).status is TaskStatus.DECLINED:
            raise _stands(plan, task, progress, "declined", how_to_edit(plan))
    if plan.status is PlanStatus.DONE:
        return plan
    require_open(plan)
    chosen = [task for task in plan.tasks_that_are(TaskStatus.UNAPPROVED) if tasks is None or task in tasks]
    plan = _moved(plan, dict.fromkeys(chosen, decision), TaskStatus.APPROVED)
    return plan if plan.run_id else replace(plan, status=PlanStatus.STARTED, decision=decision, run_id=run_id)


def declined(plan: Plan, tasks: Collection[str] | None, decision: Decision) -> Plan:
    """`None` means all that are unapproved, and unless its run is going, the plan itself."""
    for task in tasks or ():
        if (progress := plan.progress_of(task)).status not in (TaskStatus.UNAPPROVED, TaskStatus.DECLINED):
            raise _stands(plan, task, progress, "approved", f"To stop the work: stepwell cancel {plan.run_id}")
    unapproved = plan.tasks_that_are(TaskStatus.UNAPPROVED)
    if plan.status is PlanStatus.REJECTED or (plan.status is PlanStatus.DONE and tasks):
        return plan
    require_open(plan)
    if tasks is None and plan.status is not PlanStatus.STARTED:
        unfinished = plan.tasks_that_are(*set(TaskStatus) - {TaskStatus.DONE, TaskStatus.DECLINED})
        plan = _moved(plan, dict.fromkeys(unfinished, decision), TaskStatus.DECLINED)
        return replace(plan, status=PlanStatus.REJECTED, decision=decision)
    require_sound(plan)
    if tasks is None and not unapproved and not plan.tasks_that_are(TaskStatus.DECLINED):
        raise ConflictError(f"all of plan {plan.id} is approved. To stop the work: stepwell cancel {plan.run_id}")
    chosen = {task: decision for task in unapproved if tasks is None or task in tasks}
    needs, lost = plan.proposal.needs(), {}
    for task in plan.tasks_that_are(TaskStatus.UNAPPROVED, TaskStatus.APPROVED):
        if cause := next((each for each in chosen if each in needs[task]), None):
            lost[task] = replace(decision, reason=f'It depends on "{cause}", which was declined.')
    plan = _moved(plan, lost | chosen, TaskStatus.DECLINED)
    is_anything_left = len(plan.tasks_that_are(TaskStatus.DECLINED)) < len(plan.progress)
    return plan if is_anything_left else replace(plan, status=PlanStatus.REJECTED, decision=decision)


def tracked(plan: Plan, revision: int, task: str | None, stage: Stage) -> Plan:
    """The run of a plan that was revised or rejected may end, but can start nothing."""
    if stage == "running" and plan.status is not PlanStatus.DONE:
        require_current(plan, revision)
        if plan.status not in _UNDER_WAY:
            raise ConflictError(f"plan {plan.id} is {plan.status}, so none of it may run.")
    if revision != plan.revision or plan.status not in _UNDER_WAY:
        return plan
    if task is None:
        if stage == "stopped":
            plan = _moved(plan, dict.fromkeys(plan.tasks_that_are(TaskStatus.RUNNING)), TaskStatus.STOPPED)
        return replace(plan, status=PlanStatus.STARTED if stage == "running" else PlanStatus(stage))
    status = plan.progress_of(task).status
    if status in (TaskStatus.UNAPPROVED, TaskStatus.DECLINED):
        raise ConflictError(f'task "{task}" of plan {plan.id} is {status}. Wait at orchestration.awaitApproval first.')
    return plan if status is TaskStatus.DONE else _moved(plan, {task: None}, TaskStatus(stage))


def revised(plan: Plan, proposal: Proposal, problems: Sequence[str]) -> Plan:
    """The next revision. Of all approvals, only those of the tasks that it keeps carry over."""
    require_open(plan)
    kept = set() if problems else _unchanged_and_done(plan, proposal)
    progress = {
        task.id: replace(plan.progress[task.id], is_kept=True) if task.id in kept else TaskProgress()
        for task in proposal.tasks
    }
    status = PlanStatus.INVALID if problems else PlanStatus.PROPOSED
    anew = replace(plan, revision=plan.revision + 1, status=status, decision=None, run_id=None)
    return replace(anew, proposal=proposal, progress=progress, problems=tuple(problems))


def _unchanged_and_done(plan: Plan, new: Proposal) -> set[str]:
    old = plan.proposal
    done = [task for task in old.tasks if plan.progress[task.id].status is TaskStatus.DONE]
    if (old.goal, old.repo) != (new.goal, new.repo):
        return set()
    # Each revision has a new worktree, which lacks what was edited in the last.
    if old.repo is not None and any(old.role_of(task).mode == "chat" for task in done):
        return set()
    same = {task.id for task in done if task in new.tasks and old.role_of(task) == new.role_of(task)}
    return {task for task, needs in new.needs().items() if task in same and needs <= same}


def _moved(plan: Plan, decisions: Mapping[str, Decision | None], status: TaskStatus) -> Plan:
    progress = dict(plan.progress)
    for task, decision in decisions.items():
        progress[task] = replace(progress[task], status=status, decision=decision or progress[task].decision)
    return replace(plan, progress=progress)


def _stands(plan: Plan, task: str, progress: TaskProgress, verdict: str, fix: str) -> ConflictError:
    assert progress.decision is not None
    return ConflictError(
        f'task "{task}" of plan {plan.id} was {verdict} by {progress.decision.by}, which stands. {fix}'
    )
