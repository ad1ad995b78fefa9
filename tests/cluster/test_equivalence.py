"""The simulator's random plans give the same result in one process and on workers."""

import asyncio
import json
import os
import random

import stepwell
from tests.cluster import random_bodies
from tests.simulation.plans import add_structure, all_steps, comparable, random_payload, random_plan
from tests.simulation.reference import expect

SEEDS = range(int(os.environ.get("STEPWELL_CLUSTER_SEEDS", 12)))


def case(seed):
    chance = random.Random(seed)
    plan, payload = random_plan(chance), random_payload(chance)
    if seed % 2:
        add_structure(chance, plan)
    for template in plan.values():
        for step in all_steps([*template["steps"], *template.get("finally", ())]):
            # They would measure the machine's load.
            step.pop("timeoutMs", None)
            step.setdefault("extras", {})["awaitApproval"] = True
    return plan, payload


async def outcome(workspace, seed):
    plan, payload = case(seed)
    for name, template in reversed(plan.items()):
        text = json.dumps(template)
        for other in plan:
            text = text.replace(f'"{other}"', f'"{other}-{seed}"')
        await workspace.templates.apply(stepwell.TemplateText(text, f"{name}.json"))
    run = await workspace.run(f"t0-{seed}", payload)
    expected = expect(plan, plan["t0"], payload, "manual")
    if expected.may_end_early or expected.fails:
        # What else had finished by then is up to timing.
        return None if expected.may_end_early else run.status
    assert comparable(run.state) == comparable(expected.state), seed
    return run.status, comparable(run.state), {step.id: step.status for step in run.steps}


async def outcomes(cli):
    async with stepwell.Workspace(cli.folder, environment=cli.environment) as workspace:
        for body in (random_bodies.work, random_bodies.late):
            workspace.bodies.register(body)
        some = asyncio.Semaphore(6)

        async def in_turn(seed):
            async with some:
                return await outcome(workspace, seed)

        return await asyncio.gather(*map(in_turn, SEEDS))


def test_random_plans_end_alike_on_both_drivers(fleet, cli):
    embedded = asyncio.run(outcomes(cli))
    assert asyncio.run(outcomes(fleet.cli)) == embedded
    assert sum(isinstance(each, tuple) for each in embedded) > len(SEEDS) / 2
