"""`stepwell reviews`."""

from typing import Annotated

import typer

from stepwell import Review
from stepwell.cli.command import Command, Invocation, RunArgument
from stepwell.cli.output import local_time, one_line, table


async def list_reviews(
    invocation: Invocation,
    waiting: Annotated[bool, typer.Option("--waiting", help="Only those that are still to be published.")] = False,
    limit: Annotated[int, typer.Option("--limit", metavar="N", min=1, max=100_000, help="How many.")] = 50,
) -> None:
    """List reviews, read one, and publish or dismiss it."""
    found = await invocation.workspace.reviews.newest(limit=limit, only_waiting=waiting)
    heading = ("RUN", "MADE", "PULL REQUEST", "VERDICT", "FINDINGS", "PUBLISHED", "TITLE")
    none = "No review is waiting." if waiting else "No reviews. Make one: stepwell run pr_review"
    invocation.answer(
        lambda: [review.to_json() for review in found], lambda: table([heading, *map(_row, found)]) if found else none
    )


def _row(review: Review) -> tuple[str, ...]:
    fate = "yes" if review.url else "dismissed" if review.dismissed_at else "no"
    target, published = (f"{review.repo}#{review.number}", fate) if review.repo else ("", "")
    result = (review.verdict, str(len(review.findings)), published)
    return review.run_id, local_time(review.created_at), one_line(target), *result, one_line(review.title, 60)


async def show(invocation: Invocation, run: RunArgument) -> None:
    """Print a review as it would be posted."""
    review = await invocation.workspace.reviews.get(run)
    invocation.answer(review.to_json, lambda: review.report)


async def publish(invocation: Invocation, run: RunArgument) -> None:
    """Post a review on its pull request, once."""
    review = await invocation.workspace.reviews.publish(run)
    invocation.answer(review.to_json, lambda: f"Published: {review.url}")


async def dismiss(invocation: Invocation, run: RunArgument) -> None:
    """Take a review off those that wait, without posting it."""
    review = await invocation.workspace.reviews.dismiss(run)
    invocation.answer(
        review.to_json, lambda: f"Dismissed. To post it after all: stepwell reviews publish {review.run_id}"
    )


COMMANDS: dict[str, Command] = {"list": list_reviews, "show": show, "publish": publish, "dismiss": dismiss}
