"""The `forge.*` bodies, and `prReview.comment`."""

from collections.abc import Awaitable, Callable
from typing import Any

from stepwell.bodies.forge_config import (
    CommentConfig,
    GetPrConfig,
    ListPrsConfig,
    MergeConfig,
    OpenPrConfig,
    PostingConfig,
    PullConfig,
    RepoConfig,
    ReviewCommentConfig,
    moment_of,
)
from stepwell.bodies.refusals import result_of
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import StepDefinition
from stepwell.core.errors import Location, StepError, StepwellError
from stepwell.core.results import StepResult
from stepwell.core.values import NOTHING, Json, as_text, describe, storable
from stepwell.domain.forge import ForgePort, PullDraft
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body

_FINDINGS = "consolidated_findings"


def forge_bodies(forge: ForgePort) -> list[Body]:
    def body(declaration: BodyDeclaration, work: Callable[[ForgePort, Any], Awaitable[Json]], *, writes: bool) -> Body:
        async def call(ctx: StepContext) -> StepResult:
            return await result_of(work(forge, ctx))

        return Body(declaration, call, preflight if writes else None)

    def preflight(step: StepDefinition) -> list[str]:
        try:
            forge.preflight()
        except StepwellError as error:
            if step.when is None:
                raise
            return [f'step "{step.id}" will fail unless it is skipped: {error}']
        return []

    return [
        body(_GET_PR, _get_pr, writes=False),
        body(_LIST_PRS, _list_prs, writes=False),
        body(_OPEN_PR, _open_pr, writes=True),
        body(_COMMENT, _comment, writes=True),
        body(_MERGE, _merge, writes=True),
        body(_REVIEW_COMMENT, _review_comment, writes=True),
    ]


async def _get_pr(forge: ForgePort, ctx: StepContext[GetPrConfig]) -> Json:
    repo, number = await _repo(forge, ctx, ctx.config), _number(ctx, ctx.config)
    proposal = await forge.proposal(repo, number, with_diff=ctx.config.with_diff, warn=ctx.warn)
    pull = proposal.pull
    if ctx.config.must_be_open and pull.state != "open":
        raise StepError(f"{pull} is {pull.state}, and this step needs an open pull request. Check the number.")
    try:
        return storable(proposal.to_json())
    except ValueError as error:
        fix = "Set extras.withDiff to false, and read it in a checkout: repoIds: REPO#NUMBER"
        raise StepError(f"{pull} with its diff {error}. {fix}") from None


async def _list_prs(forge: ForgePort, ctx: StepContext[ListPrsConfig]) -> Json:
    repo, since = await _repo(forge, ctx, ctx.config), moment_of(ctx.config.since or "")
    return [pull.to_json() for pull in await forge.pulls(repo, ctx.config.state, since, warn=ctx.warn)]


async def _open_pr(forge: ForgePort, ctx: StepContext[OpenPrConfig]) -> Json:
    config, base = ctx.config, ctx.config.base.strip()
    draft = PullDraft(config.title, config.body, None if base in ("", "HEAD") else base, config.draft)
    pull = await forge.open(config.space_id, draft, key=ctx.idempotency_key, run_id=ctx.run_id, warn=ctx.warn)
    return {"number": pull.number, "url": pull.url, "repo": pull.repo}


async def _comment(forge: ForgePort, ctx: StepContext[CommentConfig]) -> Json:
    return await _post(forge, ctx, ctx.config, ctx.config.message)


async def _review_comment(forge: ForgePort, ctx: StepContext[ReviewCommentConfig]) -> Json:
    message = ctx.renderer.find((_FINDINGS,)) if ctx.config.message is None else ctx.config.message
    if message is NOTHING or message is None:
        raise StepError(f'it has no extras.message, and no earlier step gave "{_FINDINGS}". Add one of the two.')
    return await _post(forge, ctx, ctx.config, as_text(message))


async def _post(forge: ForgePort, ctx: StepContext, config: PostingConfig, message: str) -> Json:
    repo, number, key = await _repo(forge, ctx, config), _number(ctx, config), config.key or ctx.idempotency_key
    comment = await forge.comment(repo, number, message, key=key, mention=config.mention, warn=ctx.warn)
    return {"id": comment.id, "url": comment.url}


async def _merge(forge: ForgePort, ctx: StepContext[MergeConfig]) -> Json:
    repo, number = await _repo(forge, ctx, ctx.config), _number(ctx, ctx.config)
    # Changing a pull request's base changes what it merges, and leaves its head as it was.
    if (base := ctx.config.base) and (pull := await forge.pull(repo, number, warn=ctx.warn)).base_ref != base:
        change = f"the base of {pull} is now {describe(pull.base_ref)}, not {describe(base)}"
        raise StepwellError(f"{change}, so this step did not merge it. Review it again in a new run.")
    return {"sha": await forge.merge(repo, number, ctx.config.sha, ctx.config.method, warn=ctx.warn)}


async def _repo(forge: ForgePort, ctx: StepContext, config: RepoConfig) -> str:
    """The default comes from the trigger and never from the state, which agents write to."""
    repo = (config.repo or "").strip() or ctx.trigger.get("repo_full_name")
    if not repo:
        raise StepError("it has no extras.repo, and the trigger gave no repo_full_name. Add one, such as repo: .")
    return await forge.full_name(as_text(repo), ctx.folder)


def _number(ctx: StepContext, config: PullConfig) -> int:
    if config.number is not None:
        return config.number
    given = ctx.trigger.get("pr_number")
    try:
        if (number := PullConfig(repo=None, number=given).number) is not None:
            return number
    except ValueError:
        raise StepError(f"the trigger's pr_number is {describe(given)}. Give a pull request's number.") from None
    raise StepError("it has no extras.number, and the trigger gave no pr_number. Give the pull request's number.")


def _findings(step: StepDefinition) -> list[tuple[Location, str]]:
    return [(("bodyKey",), _FINDINGS)] if step.extras.get("message") is None else []


_GET_PR = BodyDeclaration(
    "forge.getPr",
    "Outputs a [pull request](github.md) with its files and diff.",
    GetPrConfig,
    title="Read a pull request",
)
_LIST_PRS = BodyDeclaration(
    "forge.listPrs", "Outputs a list of pull requests, last updated first.", ListPrsConfig, title="List pull requests"
)
_OPEN_PR = BodyDeclaration(
    "forge.openPr",
    "Commits and pushes a space's branch, and outputs `{number, url, repo}`.",
    OpenPrConfig,
    title="Open a pull request",
)
_COMMENT = BodyDeclaration(
    "forge.comment", "Comments on a pull request once, and outputs `{id, url}`.", CommentConfig, title="Post a comment"
)
_MERGE = BodyDeclaration(
    "forge.merge",
    "Merges a pull request at one commit, and outputs `{sha}`.",
    MergeConfig,
    title="Merge a pull request",
)
_REVIEW_COMMENT = BodyDeclaration(
    "prReview.comment",
    "Posts a review as a comment, and outputs `{id, url}`.",
    ReviewCommentConfig,
    names=_findings,
    title="Post a review",
)
