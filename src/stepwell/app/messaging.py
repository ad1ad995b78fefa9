"""The messaging port. The database opens when a body first needs it."""

from functools import cached_property
from pathlib import Path

from stepwell.adapters.slack import Slack
from stepwell.app.hosts import require_here
from stepwell.app.runtime import Runtime
from stepwell.app.worktrees import Worktrees
from stepwell.core.errors import StepError, StepwellError
from stepwell.core.values import describe
from stepwell.domain.messaging import Exchange, Opening, Post, Seat, SlackConfig, UnreachableError, Warn
from stepwell.domain.spaces import Message, Space


class Messaging:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def preflight_slack(self) -> None:
        self._slack.preflight()

    async def open(self, opening: Opening, warn: Warn) -> str:
        if opening.slack_channel is not None:
            self.preflight_slack()
        return await Worktrees(self._runtime).open(opening, warn)

    def folder_of(self, space_id: str) -> Path:
        space = self._space(space_id)
        if space.status == "freed":
            raise StepError(f"a cleanup has freed the worktrees of space {space_id}. Start a new run, which opens one.")
        require_here(self._runtime, space, "Retry the run there, or start a new run.", StepError)
        # Without its .git, a checkout would pass for part of the repository around the workspace.
        gone = [checkout.path for checkout in space.checkouts if not (checkout.path / ".git").exists()]
        if gone or not space.folder.is_dir():
            what = f"checkout {gone[0]}" if gone else f"folder {space.folder}"
            raise StepError(f"the {what} of space {space_id} has gone. Start a new run, which opens a new space.")
        return space.folder

    async def join(self, space_id: str, agent_id: str, key: str) -> Seat:
        seat = await self._runtime.stores.spaces.messages.join(self._space(space_id).id, agent_id, key)
        if seat is None:
            raise _no_such_space(space_id)
        return seat

    async def record(self, space_id: str, exchange: Exchange) -> None:
        if not await self._runtime.stores.spaces.messages.record(space_id, exchange, self._runtime.clock.now()):
            raise _no_such_space(space_id)
        self._runtime.on_news()

    async def post(self, space_id: str, key: str, run_id: str, post: Post, warn: Warn) -> str:
        return (await self.deliver(self._space(space_id), key, run_id, post, warn)).id

    async def deliver(self, space: Space, key: str, run_id: str | None, post: Post, warn: Warn) -> Message:
        """Stores a message, and then has it reach Slack."""
        runtime, channel = self._runtime, space.slack_channel
        if channel is not None:
            self.preflight_slack()
        posted = await runtime.stores.spaces.messages.post(space.id, key, run_id, post, runtime.clock.now())
        if posted is None:
            raise _no_such_space(space.id)
        runtime.on_news()
        if channel is not None and not posted.is_in_slack:
            try:
                if posted.is_new or not await self._has_reached_slack(channel, posted.message, warn):
                    await self._slack.post(channel, posted.message)
            except StepwellError as error:
                raise type(error)(f"the message is in the space, but posting it to {channel} failed. {error}") from None
            await runtime.stores.spaces.messages.mark_in_slack(posted.message)
        return posted.message

    async def _has_reached_slack(self, channel: str, message: Message, warn: Warn) -> bool:
        try:
            return await self._slack.has(channel, message)
        except UnreachableError:
            raise
        except StepwellError as error:
            warn(f"a message may be in {channel} twice, since the earlier attempt could not be looked for. {error}")
            return False

    def _space(self, space_id: str) -> Space:
        if not space_id.strip():
            raise StepError("its spaceId is empty. Give it the output of a messaging.createSpace step.")
        is_sound = space_id.isascii() and space_id.isalnum()
        space = self._runtime.stores.spaces.find_now(space_id, self._runtime.files.workspace) if is_sound else None
        if space is None or space.status not in ("open", "freed"):
            raise _no_such_space(space_id)
        return space

    @cached_property
    def _slack(self) -> Slack:
        return Slack(self._runtime.config.slack or SlackConfig(), self._runtime.environment)


def _no_such_space(space_id: str) -> StepError:
    fix = "Give the output of a messaging.createSpace step, or an id from: stepwell spaces"
    return StepError(f"there is no space {describe(space_id)}: it was deleted, or never opened. {fix}")
