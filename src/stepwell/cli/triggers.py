"""The commands for triggers and events."""

from datetime import datetime
from typing import Annotated

import typer

from stepwell import Firing, Outcome, PipelineTrigger, RunHandle, StepwellError
from stepwell.app.triggers import MOST_PREVIEWED
from stepwell.cli import reports
from stepwell.cli.command import REFUSED, InputsOption, Invocation
from stepwell.cli.foreground import Foreground
from stepwell.cli.inputs import parse_input
from stepwell.cli.output import local_time, one_line, table, tell
from stepwell.core.errors import shortened
from stepwell.core.values import encode

Template = Annotated[str, typer.Argument(metavar="TEMPLATE", help="A stored template.")]
OnlyTemplate = Annotated[str | None, typer.Argument(metavar="[TEMPLATE]", help="Only this template's.")]
EventType = Annotated[str, typer.Argument(metavar="EVENT_TYPE", help="manual, schedule, webhook, or a domain event.")]


async def overview(invocation: Invocation) -> None:
    """List triggers, switch them, and see what they did."""
    await list_triggers(invocation)


async def list_triggers(invocation: Invocation, template: OnlyTemplate = None) -> None:
    """List triggers, with webhook URLs and next slots. The default."""
    found = await invocation.workspace.triggers.all(template)
    rows = [(one_line(t.template_id), t.event_type, "yes" if t.enabled else "no", _about(t)) for t in found]
    invocation.answer(
        lambda: [trigger.to_json() for trigger in found],
        lambda: (
            table([("TEMPLATE", "TRIGGER", "ENABLED", ""), *rows])
            if rows
            else "No triggers. Store a template: stepwell apply FILE"
        ),
    )


async def enable(invocation: Invocation, template: Template, event_type: EventType) -> None:
    """Switch a trigger on."""
    _changed(invocation, await invocation.workspace.triggers.set_enabled(template, event_type, True))


async def disable(invocation: Invocation, template: Template, event_type: EventType) -> None:
    """Switch a trigger off."""
    _changed(invocation, await invocation.workspace.triggers.set_enabled(template, event_type, False))


async def rotate(invocation: Invocation, template: Template) -> None:
    """Give a webhook a new token. The old one stops working."""
    _changed(invocation, await invocation.workspace.triggers.rotate(template))


async def log(
    invocation: Invocation,
    template: OnlyTemplate = None,
    outcome: Annotated[Outcome | None, typer.Option(metavar="OUTCOME", help=f"One of: {', '.join(Outcome)}.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=2**31, metavar="N", help="At most this many.")] = 50,
) -> None:
    """Show each firing and its outcome, newest first."""
    found = await invocation.workspace.triggers.log(template, outcome=outcome, limit=limit)
    heading = ("FIRING", "TIME", "TEMPLATE", "TRIGGER", "OUTCOME", "RUN", "")
    invocation.answer(
        lambda: [firing.to_json() for firing in found],
        lambda: table([heading, *map(_row, found)]) if found else "No trigger has fired.",
    )


async def replay(
    invocation: Invocation,
    firing: Annotated[int, typer.Argument(min=1, max=2**63 - 1, metavar="FIRING", help="From: stepwell triggers log")],
) -> int:
    """Fire a verified delivery again, and drive its run."""
    workspace = invocation.workspace
    fired: list[Firing] = []

    async def begin() -> list[RunHandle]:
        new, handle = await workspace.triggers.replay(firing)
        fired.append(new)
        return [handle] if handle else []

    foreground = Foreground(invocation)
    driven = await foreground.drive(begin)
    invocation.answer(fired[0].to_json, lambda: "".join(map(reports.outputs, driven)))
    tell(reports.verdict(driven[0]) if driven else f"No run started: {fired[0].outcome}: {fired[0].detail}")
    return foreground.exit_status(driven) if driven else REFUSED


async def preview(
    invocation: Invocation,
    schedule: Annotated[
        str, typer.Argument(metavar="EXPR", help="Five cron fields in quotes, @daily, or every:SECONDS.")
    ],
    timezone: Annotated[str, typer.Option(metavar="Z", help="An IANA name, such as Europe/Paris.")] = "UTC",
    start: Annotated[str | None, typer.Option("--from", metavar="ISO", help="Default: now.")] = None,
    count: Annotated[int, typer.Option(min=1, max=MOST_PREVIEWED, metavar="N", help="How many slots.")] = 5,
) -> None:
    """Preview when a schedule would fire."""
    try:
        after = None if start is None else datetime.fromisoformat(start)
    except ValueError:
        raise StepwellError(
            f"--from {shortened(start or '')}: write an ISO time, such as 2027-03-28T01:00:00+01:00"
        ) from None
    slots = [
        slot.isoformat()
        for slot in invocation.workspace.triggers.preview(schedule, timezone=timezone, after=after, count=count)
    ]
    invocation.answer(lambda: slots, lambda: "\n".join(slots))


_UNHEARD = (
    "No enabled trigger is for it. A run that waited for it goes on under a server or workers, or at: stepwell resume"
)


async def emit(
    invocation: Invocation,
    event_type: Annotated[str, typer.Argument(metavar="EVENT", help="A domain event, such as PrMerged.")],
    inputs: InputsOption = None,
) -> None:
    """Publish a domain event, for the server to handle."""
    workspace = invocation.workspace
    event = await workspace.events.emit(event_type, dict(map(parse_input, inputs or ())))
    listening = [t.template_id for t in await workspace.triggers.all() if t.event_type == event_type and t.enabled]
    then = f"A server tries it on: {', '.join(listening)}" if listening else _UNHEARD
    invocation.answer(event.to_json, lambda: f"Published {event.event_type}, as event {event.id}. {then}")


def _changed(invocation: Invocation, trigger: PipelineTrigger) -> None:
    said = f"The {trigger.event_type} trigger of {trigger.template_id} is {'on' if trigger.enabled else 'off'}"
    invocation.answer(trigger.to_json, lambda: ": ".join(filter(None, (said, _about(trigger)))))


def _about(trigger: PipelineTrigger) -> str:
    definition = trigger.definition
    notes = (
        trigger.url,
        definition.webhook and definition.webhook.secret_env and f"secret in {definition.webhook.secret_env}",
        definition.schedule and f"{definition.schedule} in {definition.timezone}",
        trigger.next_fire_at and f"next at {local_time(trigger.next_fire_at)} local time",
        definition.match and f"if {one_line(encode(definition.match))}",
        trigger.enabled and not trigger.template_enabled and "starts nothing while the template is disabled",
    )
    return ", ".join(str(note) for note in notes if note)


def _row(firing: Firing) -> tuple[str, ...]:
    trigger = (one_line(firing.template_id, 40), firing.event_type)
    result = (firing.outcome.value, firing.run_id or "", one_line(firing.detail or "", 300))
    return str(firing.id), local_time(firing.fired_at), *trigger, *result
