"""A review that waits for a person to publish it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol, TypeAlias

from stepwell.core.durations import iso_time
from stepwell.core.values import Json

Verdict: TypeAlias = Literal["approve", "comment", "request changes"]


@dataclass(frozen=True)
class Review:
    run_id: str
    title: str
    repo: str | None
    """`owner/name`. `None`, as is `number`, for a local branch."""
    number: int | None
    verdict: Verdict
    findings: list[dict[str, Json]]
    report: str
    """Markdown, as it is posted."""
    created_at: datetime
    url: str | None = None
    """That of its comment, once it is published."""
    dismissed_at: datetime | None = None
    """When someone chose not to publish it."""

    def to_json(self) -> dict[str, Json]:
        subject = {"runId": self.run_id, "title": self.title, "repo": self.repo, "number": self.number}
        result = {"verdict": self.verdict, "findings": self.findings, "report": self.report}
        fate = {"url": self.url, "dismissedAt": iso_time(self.dismissed_at)}
        return {**subject, **result, "createdAt": iso_time(self.created_at), **fate}


@dataclass(frozen=True)
class ReviewDraft:
    title: str
    repo: str | None
    number: int | None
    verdict: Verdict
    findings: list[dict[str, Json]]
    report: str


class ReviewPort(Protocol):
    async def keep(self, run_id: str, step_key: str, draft: ReviewDraft) -> None:
        """A run has one review. Only the step that kept it may keep it again."""
