"""Asks the forge for changes to pull requests."""

import asyncio
import logging
from functools import partial

from stepwell.adapters.github.client import GitHubClient
from stepwell.app.followed import followed_repos
from stepwell.app.git_access import github_of
from stepwell.app.pull_source import Memory, PullSource
from stepwell.app.runtime import Runtime
from stepwell.core.durations import parse_duration
from stepwell.core.errors import StepwellError
from stepwell.domain.pulls import Watch
from stepwell.triggers.polling import first_watch, poll

_SHORTEST_PERIOD_MS = 1000
_AT_A_TIME = 8
_BETWEEN_COMPLAINTS_MS = 3_600_000

_log = logging.getLogger("stepwell")


class PullPoller:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        period = runtime.config.github.poll
        self.period_ms = None if period is None else max(parse_duration(period), _SHORTEST_PERIOD_MS)
        """How often a server calls `look`, if at all."""
        self._memories: dict[str, Memory] = {}
        self._complaints: dict[str, int] = {}
        self._slots = asyncio.Semaphore(_AT_A_TIME)

    async def look(self) -> None:
        """Returns once every repository is polled. While a slow one is not, it polls the others each period."""
        try:
            async with github_of(self._runtime, partial(self._complain, "polling")) as client:
                await self._poll_all(client)
        except StepwellError as error:
            self._complain("polling failed", str(error))

    async def _poll_all(self, client: GitHubClient) -> None:
        polls: dict[str, asyncio.Task[None]] = {}
        seconds = self.period_ms and self.period_ms / 1000
        try:
            await self._begin(client, polls)
            while polls and (await asyncio.wait(polls.values(), timeout=seconds))[1]:
                await self._begin(client, polls)
        finally:
            for task in polls.values():
                task.cancel()
            await asyncio.gather(*polls.values(), return_exceptions=True)

    async def _begin(self, client: GitHubClient, polls: dict[str, asyncio.Task[None]]) -> None:
        """Starts a poll of each repository that has none going."""
        busy = {repo for repo, task in polls.items() if not task.done()}
        store, repos = self._runtime.stores.pulls, await followed_repos(self._runtime)
        if not repos:
            self._complain(
                "there is nothing to poll", "no repository is on GitHub. Register one with: stepwell repos add PATH|URL"
            )
        watches = await store.watches()
        # Another host's workspace may have an origin that this one lacks.
        own = self._memories.keys() if self._runtime.is_shared else watches.keys()
        if dropped := (watches.keys() & own) - {*repos}:
            await store.end_watches(dropped)
        self._memories = {repo: self._memories.get(repo) or Memory() for repo in repos}
        for repo in (repo for repo in repos if repo not in busy):
            source = PullSource(client, repo, self._memories[repo])
            polls[repo] = asyncio.create_task(self._poll(repo, source, watches.get(repo)))

    async def _poll(self, repo: str, source: PullSource, watch: Watch | None) -> None:
        runtime = self._runtime
        try:
            async with self._slots:
                if watch is None:
                    await runtime.stores.pulls.begin_watch(repo, await first_watch(source))
                    return
                moved, changes = await poll(source, watch)
            if changes or moved != watch:
                await runtime.stores.pulls.advance(repo, watch, moved, changes, runtime.clock.now())
                runtime.on_news()
        except Exception as error:
            self._complain(f"polling {repo} failed", str(error), has_trace=not isinstance(error, StepwellError))

    def _complain(self, subject: str, cause: str, *, has_trace: bool = False) -> None:
        now = self._runtime.clock.now()
        self._complaints = {each: at for each, at in self._complaints.items() if now - at < _BETWEEN_COMPLAINTS_MS}
        if subject not in self._complaints:
            self._complaints[subject] = now
            _log.error("%s: %s", subject, self._runtime.mask.text(cause), exc_info=has_trace)
