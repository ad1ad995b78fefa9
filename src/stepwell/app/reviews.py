"""The use cases for reviews."""

from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from datetime import datetime

from stepwell.adapters.folder_lock import locked
from stepwell.app.forge import Forge
from stepwell.app.hosts import locked_for_all_hosts
from stepwell.app.lookup import find_run
from stepwell.app.runtime import Runtime
from stepwell.core.durations import as_epoch_ms
from stepwell.core.errors import ConflictError, NotFoundError
from stepwell.domain.reviews import Review


class Reviews:
    """`workspace.reviews`. A review is named by its run, and `last` is the newest review."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def newest(
        self, *, limit: int = 50, before: tuple[datetime, str] | None = None, only_waiting: bool = False
    ) -> list[Review]:
        """`before` is a review's `created_at` and `run_id`. One waits until it is published or dismissed."""
        if not self._runtime.has_database:
            return []
        place = None if before is None else (as_epoch_ms(before[0]), before[1])
        return await self._runtime.stores.reviews.newest(limit, place, only_waiting=only_waiting)

    async def get(self, run: str) -> Review:
        if run == "last":
            if newest := await self.newest(limit=1):
                return newest[0]
            raise NotFoundError("there is no review yet. Make one with: stepwell run pr_review")
        found = await find_run(self._runtime, run)
        review = await self._runtime.stores.reviews.find(found.id)
        if review is None:
            raise NotFoundError(
                f"run {found.id} is {found.status}, and has no review. List them with: stepwell reviews"
            )
        return review

    async def publish(self, run: str) -> Review:
        """Posts it as a comment, once. After a failure or a crash it is safe to call again."""
        run_id, runtime = (await self.get(run)).run_id, self._runtime
        async with self._locked(run_id):
            review = await self._unpublished(run_id)
            if review.repo is None or review.number is None:
                fix = "Open one, and review that with: stepwell run pr_review -i number=NUMBER"
                raise ConflictError(f"run {run_id} reviewed a local branch, which has no pull request. {fix}")
            comment = await Forge(runtime).comment(review.repo, review.number, review.report, key=f"review-{run_id}")
            await runtime.stores.reviews.mark_published(run_id, comment.url)
        return replace(review, url=comment.url, dismissed_at=None)

    async def dismiss(self, run: str) -> Review:
        """Takes it off those that wait, and posts nothing. It can still be read, and published."""
        run_id, runtime = (await self.get(run)).run_id, self._runtime
        async with self._locked(run_id):
            await self._unpublished(run_id)
            await runtime.stores.reviews.dismiss(run_id, runtime.clock.now())
            return await self.get(run_id)

    def _locked(self, run_id: str) -> AbstractAsyncContextManager[object]:
        runtime = self._runtime
        if runtime.is_shared:
            return locked_for_all_hosts(runtime, f"review:{run_id}")
        return locked(runtime.files.run_dir(run_id))

    async def _unpublished(self, run_id: str) -> Review:
        review = await self.get(run_id)
        if review.url is not None:
            raise ConflictError(f"the review of run {run_id} is already published: {review.url}")
        return review
