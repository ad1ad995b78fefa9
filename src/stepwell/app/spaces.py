"""The use cases for spaces."""

import hashlib
import logging
import secrets
from datetime import datetime
from pathlib import Path

from stepwell.app.hosts import as_seen_here, is_another, require_here
from stepwell.app.messaging import Messaging
from stepwell.app.runtime import Runtime
from stepwell.app.worktrees import Worktrees
from stepwell.core.durations import as_epoch_ms
from stepwell.core.errors import ConflictError, NotFoundError, StepwellError, shortened
from stepwell.core.values import describe, storable, well_formed
from stepwell.domain.messaging import Post
from stepwell.domain.shell import RUN_VARIABLE
from stepwell.domain.spaces import Message, Space

_MOST_NAMED = 5
_LONGEST_SENDER = 200


class Spaces:
    """`workspace.spaces`. A space is named by its id, any unique start of one, or `last`."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def newest(self, *, limit: int = 50, before: tuple[datetime, str] | None = None) -> list[Space]:
        """`before` is a space's `created_at` and `id`."""
        runtime = self._runtime
        place = before and (as_epoch_ms(before[0]), before[1])
        if not runtime.has_database:
            return []
        found = await runtime.stores.spaces.newest(limit, place, runtime.files.workspace)
        return [as_seen_here(runtime, space) for space in found]

    async def get(self, space: str) -> Space:
        runtime, prefix = self._runtime, space.strip().lower()
        found = []
        if space == "last":
            found = await self.newest(limit=1)
        elif prefix.isascii() and prefix.isalnum() and runtime.has_database:
            found = await runtime.stores.spaces.starting_with(prefix, _MOST_NAMED, runtime.files.workspace)
        if len(found) > 1:
            ids = ", ".join(each.id for each in found)
            raise StepwellError(f'"{space}" starts several space ids, such as {ids}. Give more of it.')
        if not found:
            fix = "List them with: stepwell spaces"
            raise NotFoundError(f'there is no space "{shortened(space)}" in {runtime.files.workspace}. {fix}')
        return as_seen_here(runtime, found[0])

    async def folder(self, space: str) -> Path:
        """Its working folder. Raises `ConflictError` if that is on another host."""
        found = await self.get(space)
        require_here(self._runtime, found, f"Ask there. In that workspace, its folder is {found.folder}")
        return found.folder

    async def messages(self, space: str, *, limit: int | None = None, after: int = 0) -> list[Message]:
        """Oldest first. `after` is a message's `position`."""
        found = await self.get(space)
        return await self._runtime.stores.spaces.messages.after(found.id, after, limit)

    async def post(
        self,
        space: str,
        content: str,
        *,
        sender: str = "user",
        idempotency_key: str | None = None,
        cause: str | None = None,
    ) -> Message:
        """Also posts to the space's Slack channel.

        A key that has been used in this space gives its message, and sends that to Slack if it has yet to arrive. From
        within a step, give its run's id as `cause`, so that the message does not pass for a person's.
        """
        runtime, found = self._runtime, await self.get(space)
        if not sender.strip() or not sender.isprintable() or len(sender) > _LONGEST_SENDER:
            raise StepwellError(f"{describe(sender)} cannot name a sender. Use one short line.")
        if not content.strip():
            raise StepwellError("the message is empty. Give it some text.")
        try:
            post = Post(runtime.mask.text(sender), runtime.mask.text(storable(content)))
        except ValueError as error:
            raise StepwellError(f"the message {error}. Post a path or a link to it.") from None
        # Hashed, so any text will do, and a script's key is not that of its step.
        key = hashlib.sha256(well_formed(idempotency_key or secrets.token_hex(16)).encode()).hexdigest()
        run_id = well_formed(cause) if cause else self._calling_run
        return await Messaging(runtime).deliver(found, key, run_id, post, logging.getLogger("stepwell").warning)

    async def delete(self, space: str, *, force: bool = False) -> Space:
        """Frees its worktrees and deletes its messages. A branch with commits on it stays.

        Without `force`, it refuses to lose work, or to take the space from an unfinished run. Worktrees on
        another host cannot be looked at, so they need it too, and that host removes them.
        """
        runtime, found, worktrees = self._runtime, await self.get(space), Worktrees(self._runtime)
        store = runtime.stores.spaces
        left_on = found.host if found.checkouts and is_another(runtime, found.host) else None
        if left_on is not None and not force:
            require_here(runtime, found, "Delete it there, or use --force, which loses any work in it.")
        if not force and found.status != "closing":
            uses = await store.uses.of([found], ended_since=None, but_for=self._calling_run)
            if user := next((use.run_id for use in uses[found.id] if use.ended_at is None), None):
                fix = f"Let it end, run stepwell cancel {user}, or use --force."
                raise ConflictError(f"run {user} has not finished, and uses space {found.id}. {fix}")
            if found.status == "open" and (work := await worktrees.work_in(found)):
                raise ConflictError(f"{'; '.join(work)}. Commit that work to a branch, or lose it with --force.")
        if left_on is None:
            await store.mark_closing(found.id)
            await worktrees.free(found)
        await store.delete(found.id, self._calling_run, runtime.clock.now(), left_on=left_on)
        runtime.on_news()
        return found

    @property
    def _calling_run(self) -> str | None:
        """Set when a step's script is the caller."""
        return self._runtime.environment.get(RUN_VARIABLE) or None
