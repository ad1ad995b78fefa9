"""The `messaging.*` bodies."""

from collections.abc import Iterator

from pydantic import Field

from stepwell.bodies.literals import literal
from stepwell.bodies.refusals import result_of
from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Model, Names, StepDefinition
from stepwell.core.errors import Location, Problem, StepError, shortened
from stepwell.core.results import StepResult
from stepwell.core.values import NOTHING, as_text, storable
from stepwell.domain.agents import Mode
from stepwell.domain.messaging import MessagingPort, NotifierPort, Opening, Post
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body

_MOST_REPOS = 100
_LONGEST_TITLE = 200
_POST_DEFAULTS = {"spaceId": "space_id", "content": "content"}


class CreateSpaceConfig(Model):
    mode: Mode = Field("review", description="Only in `chat` may its agents edit files and run commands.")
    title: str = Field("", description="Default: the step's label, or its id.")
    repo_ids: Names = Field(
        [],
        max_length=_MOST_REPOS,
        description="What to check out: `repo`, `repo@ref` or `repo#number`, where `repo` is a name or a path.",
        json_schema_extra=hints.REPO,
    )
    branch: str = Field("", description="A new branch for each checkout. Without one, its head is detached.")
    slack_channel: str = Field(
        "", description="The id or name of a channel that also gets what is posted.", json_schema_extra=hints.RARE
    )


class PostSpaceConfig(Model):
    space_id: str | None = Field(None, description="Default: the key `space_id`.")
    content: str | None = Field(None, description="Default: the key `content`.", json_schema_extra=hints.MULTILINE)


class NotifyConfig(Model):
    to: str = Field(description="A name under `notify` in stepwell.yaml.", json_schema_extra=hints.NOTIFY_TARGET)
    title: str = Field("", description="For services that show one.")
    content: str = Field(description="Plain text.", json_schema_extra=hints.MULTILINE)


def messaging_bodies(messaging: MessagingPort, notifier: NotifierPort) -> list[Body]:
    return [_create_space_body(messaging), _post_space_body(messaging), _notify_body(notifier)]


def _create_space_body(messaging: MessagingPort) -> Body:
    async def create_space(ctx: StepContext[CreateSpaceConfig]) -> StepResult:
        config = ctx.config
        if config.branch and not config.repo_ids:
            raise StepError("extras.branch needs a repository, and repoIds is empty. Name one, such as repoIds: .")
        title = shortened(_one_line(ctx, config.title or ctx.step.label or ctx.step.id), _LONGEST_TITLE)
        head = (ctx.idempotency_key, ctx.run_id, title, config.mode, ctx.folder)
        opening = Opening(*head, config.repo_ids, config.branch or None, _one_line(ctx, config.slack_channel) or None)
        return await result_of(messaging.open(opening, ctx.warn))

    def preflight(step: StepDefinition) -> list[str]:
        if any(literal(step.extras.get("slackChannel"))):
            messaging.preflight_slack()
        return []

    description = "Opens a [space](spaces.md), and outputs its id."
    declaration = BodyDeclaration(
        "messaging.createSpace", description, CreateSpaceConfig, ("repoIds",), check=_check, title="Open a space"
    )
    return Body(declaration, create_space, preflight)


def _check(step: StepDefinition) -> Iterator[Problem]:
    if any(literal(step.extras.get("branch"))) and not step.body_keys.get("repoIds"):
        yield Problem("extras.branch needs a repository. Add one, as in: repoIds: .", ("extras", "branch"))


def _post_space_body(messaging: MessagingPort) -> Body:
    async def post_space(ctx: StepContext[PostSpaceConfig]) -> StepResult:
        space_id = _given_or_default(ctx, "spaceId", ctx.config.space_id)
        post = Post(f"step {ctx.step.id}", _content(ctx, _given_or_default(ctx, "content", ctx.config.content)))
        return await result_of(messaging.post(space_id, ctx.idempotency_key, ctx.run_id, post, ctx.warn))

    def names(step: StepDefinition) -> list[tuple[Location, str]]:
        return [(("bodyKey",), name) for key, name in _POST_DEFAULTS.items() if step.extras.get(key) is None]

    description = "Posts to a space and to its Slack channel, and outputs the message's id."
    return Body(
        BodyDeclaration("messaging.postSpace", description, PostSpaceConfig, names=names, title="Post to a space"),
        post_space,
    )


def _given_or_default(ctx: StepContext[PostSpaceConfig], key: str, given: str | None) -> str:
    name = _POST_DEFAULTS[key]
    value = ctx.renderer.find((name,)) if given is None else given
    if value is NOTHING or value is None:
        raise StepError(f'it has no extras.{key}, and no earlier step or input gave "{name}". Add one of the two.')
    return as_text(value)


def _notify_body(notifier: NotifierPort) -> Body:
    async def notify(ctx: StepContext[NotifyConfig]) -> StepResult:
        said = (_one_line(ctx, ctx.config.title), _content(ctx, ctx.config.content))
        return await result_of(notifier.send(ctx.config.to, *said, (ctx.run_id, ctx.idempotency_key)))

    def preflight(step: StepDefinition) -> list[str]:
        for target in literal(step.extras.get("to")):
            notifier.preflight(target)
        return []

    description = "Sends a notification through Apprise."
    return Body(BodyDeclaration("messaging.notify", description, NotifyConfig, title="Notify"), notify, preflight)


def _content(ctx: StepContext, text: str) -> str:
    if not text.strip():
        raise StepError("its content is empty. Give it text, or skip the step with `when` if it has nothing to say.")
    try:
        return ctx.mask.text(storable(text))
    except ValueError as error:
        raise StepError(f"its content {error}. Send a path or a link to it.") from None


def _one_line(ctx: StepContext, text: str) -> str:
    return " ".join(ctx.mask.text(text).replace("\0", " ").split())
