"""What waits for a person."""

from pydantic import TypeAdapter

from stepwell.app.inbox import Inbox, Place
from stepwell.core.durations import as_datetime, iso_time
from stepwell.domain import gates, plans, reviews
from stepwell.server.answers import Answer, Page, Time
from stepwell.server.paging import Cursor, Cursors, Limit
from stepwell.server.routes.gates import Gate
from stepwell.server.routing import ChosenRuntime, api_router

router = api_router("inbox")

_CURSORS = Cursors("inbox", TypeAdapter(Place))


class InboxCount(Answer):
    gates: int
    plans: int
    reviews: int


class WaitingPlan(Answer):
    id: str
    revision: int
    status: plans.PlanStatus
    goal: str
    budget_usd: float | None
    task_count: int
    unapproved_count: int


class WaitingReview(Answer):
    run_id: str
    title: str
    repo: str
    number: int
    verdict: reviews.Verdict
    finding_count: int


class InboxEntry(Answer):
    """Exactly one of `gate`, `plan` and `review` is set."""

    since: Time
    gate: Gate | None
    plan: WaitingPlan | None
    review: WaitingReview | None


class InboxPage(Page):
    items: list[InboxEntry]


@router.get("/inbox")
async def list_inbox(runtime: ChosenRuntime, limit: Limit = 50, cursor: Cursor = None) -> InboxPage:
    """Gates to answer, plans to decide or mend, and reviews to publish. Oldest first."""
    rest = await Inbox(runtime).oldest(limit=limit + 1, after=_CURSORS.read(cursor))
    page, next_cursor = _CURSORS.cut(rest, limit, lambda each: each[0])
    return InboxPage(items=[_entry(*each) for each in page], next_cursor=next_cursor)


@router.get("/inbox/count")
async def count_inbox(runtime: ChosenRuntime) -> InboxCount:
    """Cheap enough to poll: its cost does not grow with the workspace's history."""
    return InboxCount(**(await Inbox(runtime).counts())._asdict())


def _entry(place: Place, subject: gates.Gate | plans.Plan | reviews.Review) -> InboxEntry:
    said = subject.to_json()
    if isinstance(subject, plans.Plan):
        unapproved = subject.tasks_that_are(plans.TaskStatus.UNAPPROVED)
        said |= {"taskCount": len(subject.proposal.tasks), "unapprovedCount": len(unapproved)}
    elif isinstance(subject, reviews.Review):
        said["findingCount"] = len(subject.findings)
    empty = {"since": iso_time(as_datetime(place.since)), "gate": None, "plan": None, "review": None}
    return InboxEntry.model_validate(empty | {place.kind: said})
