"""`flow.wait`: waits for a time or an event, holding no worker."""

from collections.abc import Callable

from stepwell.bodies.wait_config import Awaited, WaitConfig, check_wait, faults_of, parse_time, read_awaited
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.durations import as_datetime, format_time, parse_duration
from stepwell.core.errors import StepError, shortened
from stepwell.core.results import StepResult
from stepwell.core.values import as_text
from stepwell.domain.waits import WAIT_BODY, EventWait, EventWaitPort, wakeup_of
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body

_LONGEST_MATCH = 120


def wait_body(events: EventWaitPort, suspension_limit_ms: Callable[[], int]) -> Body:
    async def wait(ctx: StepContext[WaitConfig]) -> StepResult:
        given = ctx.config.wait
        if faults := [message for _, message in faults_of(given)]:
            raise StepError(" ".join(faults))
        if not isinstance(given, dict):
            # From the stored start, so that a crash before it is suspended does not start it again.
            return _sleep(ctx, ctx.surroundings.started_at + parse_duration(given))
        awaited, _ = read_awaited(given)
        assert awaited is not None
        return await _listen(ctx, awaited, events) if awaited.until is None else _sleep(ctx, parse_time(awaited.until))

    declaration = BodyDeclaration(
        WAIT_BODY,
        "Waits for a time, or for an event, whose payload it outputs.",
        WaitConfig,
        step_keys=("wait",),
        implied_by=("wait",),
        check=lambda step: check_wait(step, suspension_limit_ms()),
        title="Wait",
    )
    return Body(declaration, wait)


def _sleep(ctx: StepContext[WaitConfig], until: int) -> StepResult:
    if ctx.wakeups is not None:
        return StepResult.ok()
    return StepResult.suspend(until=as_datetime(until), reason=f"until {format_time(until)}")


async def _listen(ctx: StepContext[WaitConfig], awaited: Awaited, events: EventWaitPort) -> StepResult:
    since = ctx.surroundings.started_at if awaited.since == "step" else None
    key = (ctx.step.id, ctx.index)
    wait = EventWait(ctx.run_id, key, str(awaited.event), awaited.match, since, ctx.surroundings.series)
    if event := (ctx.wakeups or {}).get(wakeup_of(key)):
        if wait.series is not None:
            await events.use_up(wait, event["id"])
        return StepResult.ok(event["payload"])
    await events.listen(wait)
    wanted = ctx.mask.text(", ".join(f"{path} {as_text(allowed)}" for path, allowed in wait.match.items()))
    condition = f" with {shortened(wanted, _LONGEST_MATCH)}" if wanted else ""
    return StepResult.suspend(wakeup_of(key), reason=f"for the event {wait.event_type}{condition}")
