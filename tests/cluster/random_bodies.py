"""A plugin with the bodies of the simulator's random plans, in real time."""

import asyncio
import zlib
from datetime import UTC, datetime, timedelta

import stepwell
from stepwell import StepResult
from tests.simulation.plans import is_hopeless, output_of


async def _behave(ctx):
    step, does = ctx.step, ctx.extras["does"]
    await asyncio.sleep(zlib.crc32(ctx.idempotency_key.encode()) % 20 / 1000)
    if is_hopeless(does, ctx.index):
        return StepResult.failed("it went wrong")
    if does in ("wait", "sleep") and ctx.wakeups is None:
        return StepResult.suspend(until=datetime.now(UTC) + timedelta(milliseconds=20))
    ctx.report_usage(input_tokens=1, cost_usd=0.000_003)
    output = output_of(step.id, step.kind, step.reducer, ctx.index, {**ctx.state, **ctx.renderer.variables})
    return StepResult.terminal(output) if does == "end" else StepResult.ok(output)


@stepwell.body("sim.work")
async def work(ctx):
    return await _behave(ctx)


@stepwell.body("sim.late")
async def late(ctx):
    return await _behave(ctx)
