"""`stepwell spaces`."""

from typing import Annotated

import typer

from stepwell.cli.command import Command, Invocation
from stepwell.cli.output import harmless, indented, local_time, one_line, table
from stepwell.domain.spaces import Checkout, Message, Space

SpaceArgument = Annotated[str, typer.Argument(metavar="SPACE", help="A space's id, any unique start of one, or last.")]


async def list_spaces(
    invocation: Invocation,
    limit: Annotated[int, typer.Option(min=1, max=2**31, metavar="N", help="At most this many.")] = 50,
) -> None:
    """List spaces, newest first."""
    found = await invocation.workspace.spaces.newest(limit=limit)
    heading = ("SPACE", "MODE", "OPENED", "RUN", "CHECKOUTS", "TITLE")
    invocation.answer(
        lambda: [space.to_json() for space in found],
        lambda: table([heading, *map(_row, found)]) if found else "No spaces. A messaging.createSpace step opens one.",
    )


async def show(invocation: Invocation, space: SpaceArgument) -> None:
    """Show a space with its conversation."""
    found = await invocation.workspace.spaces.get(space)
    messages = await invocation.workspace.spaces.messages(found.id)
    invocation.answer(
        lambda: found.to_json() | {"messages": [message.to_json() for message in messages]},
        lambda: "\n\n".join([_head(found), *map(_said, messages)]),
    )


async def post(
    invocation: Invocation,
    space: SpaceArgument,
    content: Annotated[str, typer.Argument(metavar="TEXT", help="What to say.")],
    sender: Annotated[str, typer.Option("--sender", metavar="NAME", help="Who says it.")] = "user",
    idempotency_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="A key that has been used gives its message, and posts none.")
    ] = None,
) -> None:
    """Post a message, which the space's agents will see."""
    message = await invocation.workspace.spaces.post(space, content, sender=sender, idempotency_key=idempotency_key)
    invocation.answer(message.to_json, lambda: f"Posted message {message.id} to space {message.space_id}.")


async def path(invocation: Invocation, space: SpaceArgument) -> None:
    """Print a space's working folder."""
    folder = str(await invocation.workspace.spaces.folder(space))
    invocation.answer(lambda: {"folder": folder}, lambda: folder)


async def delete(
    invocation: Invocation,
    space: SpaceArgument,
    force: Annotated[bool, typer.Option("--force", help="Even if work is lost, or an unfinished run uses it.")] = False,
) -> None:
    """Delete a space, and free its worktrees. A branch with commits stays."""
    deleted = await invocation.workspace.spaces.delete(space, force=force)
    invocation.answer(deleted.to_json, lambda: f"Deleted space {deleted.id}.")


def _row(space: Space) -> tuple[str, ...]:
    checkouts = one_line(", ".join(each.path.name for each in space.checkouts), 40)
    return space.id, _mode(space), local_time(space.created_at), space.run_id, checkouts, one_line(space.title, 60)


def _mode(space: Space) -> str:
    return space.mode if space.status == "open" else f"{space.mode} ({space.status})"


def _head(space: Space) -> str:
    facts = [
        ("Space", space.id),
        ("Title", one_line(space.title, 200)),
        ("Mode", _mode(space)),
        ("Opened", f"{local_time(space.created_at)}, by run {space.run_id}"),
        *([("Host", space.host)] if space.host else []),
        ("Folder", harmless(str(space.folder))),
        *(("Checkout", harmless(_about(checkout))) for checkout in space.checkouts),
    ]
    return table([*facts, ("Slack", one_line(space.slack_channel))] if space.slack_channel else facts)


def _about(checkout: Checkout) -> str:
    pull_request = f", pull request {checkout.pr_number}" if checkout.pr_number is not None else ""
    branch = f", on branch {checkout.branch}" if checkout.branch else ""
    return f"{checkout.path.name}: {checkout.repo_path} from {checkout.start_commit[:12]}{pull_request}{branch}"


def _said(message: Message) -> str:
    """Indented, so that no message can pose as another."""
    return f"{one_line(message.sender)}, {local_time(message.created_at)}\n{indented(message.content)}"


COMMANDS: dict[str, Command] = {"list": list_spaces, "show": show, "post": post, "path": path, "delete": delete}
