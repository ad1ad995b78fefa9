"""The keys that the forge bodies take."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from stepwell.core import hints
from stepwell.core.definition import Model, Names
from stepwell.core.durations import parse_duration
from stepwell.domain.forge import MergeMethod, PullFilter


def moment_of(text: str) -> datetime | timedelta | None:
    """A time with no zone is in UTC."""
    if not text.strip():
        return None
    with suppress(ValueError):
        return timedelta(milliseconds=parse_duration(text))
    try:
        time = datetime.fromisoformat(text.strip())
    except ValueError:
        raise ValueError("must be a span such as 24h or 7d, or a time such as 2030-01-31T09:00:00Z") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _a_moment(text: str) -> str:
    moment_of(text)
    return text


def _a_number(value: object) -> object:
    """An input that was left out renders as no text."""
    if isinstance(value, bool):
        raise ValueError("must be a pull request's number")
    return value.strip().removeprefix("#") or None if isinstance(value, str) else value


def _a_sha(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", sha := text.strip().lower()):
        raise ValueError("must be a commit's whole id, such as the headSha of forge.getPr")
    return sha


class RepoConfig(Model):
    repo: str | None = Field(
        None,
        description="`owner/name`, a registered name or a path. Default: the trigger's `repo_full_name`.",
        json_schema_extra=hints.REPO,
    )


class PullConfig(RepoConfig):
    number: Annotated[Annotated[int, Field(gt=0, lt=2**31)] | None, BeforeValidator(_a_number)] = Field(
        None, description="Default: the trigger's `pr_number`."
    )


class GetPrConfig(PullConfig):
    must_be_open: bool = Field(False, description="Fail if it is closed or merged.")
    with_diff: bool = Field(True, description="If false, `diff` is null.")


class ListPrsConfig(RepoConfig):
    state: PullFilter = Field("open", description="`closed` leaves out those that were merged.")
    since: Annotated[str, AfterValidator(_a_moment)] | None = Field(
        None, description="A time, or a span such as `24h`: only those merged, closed or else updated since then."
    )


class OpenPrConfig(Model):
    space_id: str = Field(description="A space with one repository and a `branch`.")
    title: str = Field(description="Also the message of the commit.")
    body: str = Field("", description="Markdown.", json_schema_extra=hints.MULTILINE)
    base: str = Field("", description="The branch to merge into. Empty or `HEAD` is the default branch.")
    draft: bool = Field(False, description="Open it as a draft.")


class PostingConfig(PullConfig):
    mention: Names = Field(
        [], description="The only logins that an @ in the message notifies.", json_schema_extra=hints.RARE
    )
    key: str = Field(
        "",
        description="One comment for each key and pull request. Default: the idempotency key.",
        json_schema_extra=hints.RARE,
    )


class CommentConfig(PostingConfig):
    message: str = Field(description="Markdown.", json_schema_extra=hints.MULTILINE)


class ReviewCommentConfig(PostingConfig):
    message: str | None = Field(
        None, description="Default: the key `consolidated_findings`.", json_schema_extra=hints.MULTILINE
    )


class MergeConfig(PullConfig):
    sha: Annotated[str, AfterValidator(_a_sha)] = Field(description="The head that was reviewed. No other is merged.")
    base: str = Field("", description="The branch that it must still lead to. Default: any.")
    method: MergeMethod = Field("merge", description="The repository must allow it.")
