"""What a run says when it waits or fails."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, islice

from stepwell.core.definition import StepDefinition
from stepwell.core.durations import format_duration, format_time
from stepwell.core.errors import shortened
from stepwell.core.records import StepRecord, step_path
from stepwell.core.results import StepResult

_MOST_NAMED = 3

NO_WORKER = "no worker has taken this run up yet. Start one with: stepwell worker"


def step_failed(record: StepRecord) -> str:
    return f'step "{step_path(record.key)}" failed: {record.error}'


def items_failed(failed: Sequence[StepRecord], total: int) -> str:
    return f"{len(failed)} of {total} items failed. Item {failed[0].key[1]}: {failed[0].error}"


def out_of_rounds(count: int, until: str) -> str:
    rounds = f"{count:,} round{'s' * (count != 1)}"
    return f"`{shortened(until, 200)}` is still false after {rounds}. Raise repeat.max, or retry the run for more."


def timed_out(step: StepDefinition) -> str:
    return f"timed out after {step.timeout_ms} ms. Raise timeoutMs if it needs longer."


def backing_off(delay_ms: int) -> str:
    return f"will be tried again after {format_duration(delay_ms)}" if delay_ms else "will be tried again"


def in_flight(run_id: str) -> str:
    return (
        "it was in flight when its process stopped, and it is not idempotent, so its effect may have happened. "
        f"Check that, then run it again with: stepwell retry {run_id}"
    )


def awaits_worker(queue: str, host: str | None) -> str:
    return f'it waits for a worker of the queue "{queue}"' + (
        f" on the host {host}, which has its files" if host else ""
    )


def ran_on(host: str) -> str:
    return f"on the host {host}"


def scripts_have_moved(before: str, now: str) -> str:
    return f"the host {before} is gone, so scripts go on in the workspace of {now}, without what they left there."


def host_is_gone(host: str) -> str:
    return (
        f"its run's files are on the host {host}, where no worker has answered. "
        "Start stepwell worker there and retry the run, or start a new run."
    )


def left_queued(reason: str, holder_id: str) -> str:
    return (
        f"{reason} It was left to wait, since no process drove run {holder_id}. "
        f"Continue both with: stepwell resume, or first: stepwell cancel {holder_id}"
    )


def suspended_too_long(limit_ms: int) -> str:
    return (
        f"it was suspended for longer than suspendedStepTimeout ({format_duration(limit_ms)}). "
        "Retry the run, raise that in stepwell.yaml, or exempt the step with extras.awaitApproval: true."
    )


def suspended_again(events: Sequence[str]) -> str:
    return f"its body suspended again on {_some(events)}, which woke it. Read ctx.wakeups before suspending."


def no_terminal_reached(terminals: Sequence[str]) -> str:
    return f"no terminal was reached: every branch to {_some(terminals)} was skipped. End each route at a terminal."


def unregistered(step: StepDefinition) -> str:
    return f'needs the body "{step.body_key}", which is not registered. Add it under plugins in stepwell.yaml'


def awaited(result: StepResult) -> str:
    if result.message:
        return f"waits: {result.message}"
    parts = [f"for {_some(result.events)}"] if result.events else []
    if result.until_ms is not None:
        parts.append(f"until {format_time(result.until_ms)}")
    return "waits " + ", or ".join(parts)


def suspension(
    blocked: Collection[StepRecord], suspended: Collection[StepRecord], calls: Mapping[StepRecord, str | None]
) -> str:
    reasons = chain(
        ((f'step "{step_path(record.key)}" ', record.reason) for record in chain(blocked, suspended)),
        ((f'within step "{step_path(record.key)}", ', reason) for record, reason in calls.items()),
    )
    # The items of a fan-out mostly wait for the same thing, which is said once.
    told: dict[str | None, str] = {}
    for who, reason in islice(reasons, _MOST_NAMED):
        told.setdefault(reason, f"{who}{reason}")
    others = len(blocked) + len(suspended) + len(calls) - len(told)
    return "; ".join(told.values()) + (f"; and {others} more" if others else "")


def _some(names: Sequence[str]) -> str:
    named = ", ".join(f'"{name}"' for name in names[:_MOST_NAMED])
    return named + (f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else "")
