"""Frees the worktrees of spaces that nobody needs, and leaves their conversations."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from stepwell.adapters.unsaved_work import UnsavedWork
from stepwell.app.cleanup_units import Units, pull_requests_of
from stepwell.app.git_access import credentials_of, git_of
from stepwell.app.hosts import is_another
from stepwell.app.runtime import Runtime
from stepwell.app.worktrees import Worktrees
from stepwell.core.durations import as_epoch_ms, format_time
from stepwell.core.errors import StepwellError
from stepwell.core.statuses import Status
from stepwell.domain.cleanup import Order, Purpose, Use, Verdict
from stepwell.domain.spaces import Space


class SpaceCleanup:
    def __init__(self, runtime: Runtime, order: Order) -> None:
        self._runtime = runtime
        self._order = order
        self._store = runtime.stores.spaces
        self._worktrees = Worktrees(runtime)
        self._work = UnsavedWork(runtime.environment, git_of(runtime), lambda url: credentials_of(runtime).for_git(url))
        self._began = runtime.clock.now()
        # A run may free the space that it names itself. Any other, a parallel branch of it may be working in.
        self._but_for = order.run_id if order.space and not (order.pull_request or order.ticket_id) else None

    async def clean(self, only: Collection[str] | None = None) -> list[Verdict]:
        """`only` names the spaces that the order has led to on another host."""
        order, store = self._order, self._store
        async with self._worktrees.locked():
            spaces = await store.on_disk(self._runtime.files.workspace)
            spaces = [space for space in spaces if only is None or space.id in only]
            purposes = await store.uses.purposes(spaces)
            if only is None:
                members = await Units(self._runtime, order).members(spaces, purposes)
            else:
                members = dict.fromkeys(only, "another host asked for it")
            if not (spaces := [space for space in spaces if order.is_sweep or space.id in members]):
                return []
            self._began = self._runtime.clock.now()
            since = self._began - max(order.retry_ms, order.read_only_idle_ms, order.chat_idle_ms)
            uses = await store.uses.of(spaces, ended_since=since, but_for=self._but_for)
            templates = await store.uses.naming_templates(spaces)
            verdicts = []
            for space in spaces:
                reason = members.get(space.id, "nothing uses it any more")
                verdict = Verdict("worktrees", space.id, self._holder_of(space), True, reason)
                try:
                    if kept := await self._settle(space, uses[space.id], templates.get(space.id), purposes[space.id]):
                        verdict = replace(verdict, is_freed=False, reason=kept)
                except StepwellError as error:
                    verdict = replace(verdict, is_freed=False, reason=str(error), is_fault=True)
                verdicts.append(verdict)
            return verdicts

    async def _settle(self, space: Space, uses: Sequence[Use], template_id: str | None, purpose: Purpose) -> str | None:
        """Frees it, or gives the reason not to."""
        # Otherwise its removal was decided, and then cut off.
        is_undecided = space.status in ("opening", "open")
        if is_undecided and (kept := self._user(uses, template_id) or await self._recency(space, uses)):
            return kept
        if space.host is not None and is_another(self._runtime, space.host):
            if not self._order.is_dry_run:
                await self._runtime.stores.holdings.leave_cleanup(space.host, space.id, self._order.to_json())
            return f'its worktrees are on the host "{space.host}", which is to free them unless they hold work'
        if is_undecided:
            if space.status == "open" and (kept := await self._work_in(space, purpose)):
                return kept
            if not self._order.is_dry_run and not await self._mark(space, uses):
                return "it came into use during the cleanup"
        if not self._order.is_dry_run:
            await self._worktrees.free(space)
            await self._store.forget_checkouts(space.id)
            if space.status == "closing":
                await self._store.delete(space.id, self._order.run_id, self._runtime.clock.now())
                self._runtime.on_news()
        return None

    def _holder_of(self, space: Space) -> Path:
        files = self._runtime.files
        holder = files.spaces / space.id
        return holder.relative_to(files.workspace) if is_another(self._runtime, space.host) else holder

    async def _mark(self, space: Space, judged: Sequence[Use]) -> bool:
        def counts(use: Use) -> bool:
            return use not in judged or self._is_unfinished(use)

        return await self._store.uses.free_if_unused(space, self._began, self._but_for, counts)

    def _is_unfinished(self, use: Use) -> bool:
        if use.ended_at is None:
            return True
        is_held = use.owner is not None and self._runtime.is_alive(use.owner)
        return is_held and use.status is not Status.COMPLETED

    def _user(self, uses: Sequence[Use], template_id: str | None) -> str | None:
        for use in filter(self._is_unfinished, uses):
            return f"run {use.run_id} uses it, and has not finished"
        for use in uses:
            if (
                use.status is not Status.COMPLETED
                and (until := (use.ended_at or 0) + self._order.retry_ms) > self._began
            ):
                ending = "failed" if use.status is Status.FAILED else "was cancelled"
                return f"run {use.run_id} {ending}, and a retry would need it. It is kept until {format_time(until)}"
        return template_id and f'the template "{template_id}" names it'

    async def _recency(self, space: Space, uses: Sequence[Use]) -> str | None:
        if not self._order.is_sweep:
            return None
        times = (as_epoch_ms(space.created_at), await self._store.uses.last_message_at(space))
        last = max(time or 0 for time in (*times, *(use.ended_at for use in uses)))
        until = last + (self._order.chat_idle_ms if space.mode == "chat" else self._order.read_only_idle_ms)
        return f"it was used lately. It is kept until {format_time(until)}" if until > self._began else None

    async def _work_in(self, space: Space, purpose: Purpose) -> str | None:
        numbers = {number for _, number in pull_requests_of(space, purpose)}
        reasons = [await self._work.reason_to_keep(checkout, numbers) for checkout in space.checkouts]
        return "; ".join(filter(None, [*reasons, *await self._worktrees.loose_files_in(space)])) or None
