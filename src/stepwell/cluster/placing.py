"""Says where each step of one root run may run, and notices a turn that looks at another host's files."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stepwell.cluster.ports import Places
from stepwell.core.definition import DEFAULT_QUEUE, StepDefinition
from stepwell.core.errors import StepError
from stepwell.core.explanations import host_is_gone
from stepwell.core.placeholders import TemplateRenderer
from stepwell.core.records import StepKey, StepRecord
from stepwell.engine.ports import StepLog
from stepwell.engine.services import Services
from stepwell.engine.tree import LiveRun


class Placing:
    """It stands in for the files of the run's tree, which `when` and `until` can look at."""

    def __init__(self, services: Services, places: Places | None, root_id: str) -> None:
        self.services = services if places is None else replace(services, files=self, home_of=self._home_of)
        self._real = services
        self._places = places
        self._root_id = root_id
        self._home: str | None = None
        self._is_home_gone = self._has_looked = False
        self._spaces_looked_at: list[str] = []
        self._needs_files: dict[tuple[str, str], bool] = {}

    async def prepare(self, gone_hosts: Collection[str]) -> None:
        """For each turn."""
        if self._places is not None and self._home is None:
            self._home = await self._places.host_of_run(self._root_id)
        self._is_home_gone = self._home in gone_hosts
        self._has_looked, self._spaces_looked_at = False, []

    async def place(self, live: LiveRun, record: StepRecord) -> tuple[str, str | None, bool]:
        """Its queue, its host, and whether it can run on no other.

        A step that names no queue stays with its run's files, since their paths may have come to it as values.
        """
        queue = _queue_of(live, record)
        if self._places is None:
            return queue or DEFAULT_QUEUE, None, False
        is_bound, space_host = queue is None and self._places.makes_files(live.machine.step_of(record)), None
        for graph, step, renderer in live.scene.around(live.machine.step_of(record), record.key[1]).outward():
            if (graph.digest, step.id) not in self._needs_files:
                self._needs_files[graph.digest, step.id] = self._places.needs_run_files(step)
            is_bound |= self._needs_files[graph.digest, step.id]
            if space_host is None and (space := self._space_named(step, renderer)):
                space_host = await self._places.host_of_space(space)
        host = space_host or (self._home if is_bound or queue is None else None)
        return queue or DEFAULT_QUEUE, host, is_bound or space_host is not None

    async def host_that_had_to_look(self, gone_hosts: Collection[str]) -> str | None:
        if self._places is None:
            return None
        hosts = [await self._places.host_of_space(space) for space in self._spaces_looked_at]
        hosts.append(self._home if self._has_looked else None)
        return next((host for host in hosts if host not in (None, self._places.host, *gone_hosts)), None)

    @property
    def workspace(self) -> Path:
        return self._real.files.workspace

    def run_dir(self, run_id: str) -> Path:
        self._look()
        return self._real.files.run_dir(run_id)

    def open_log(self, run_id: str, key: StepKey, attempt: int) -> StepLog:
        return self._real.files.open_log(run_id, key, attempt)

    def _home_of(self, step: StepDefinition, renderer: TemplateRenderer) -> Path | None:
        if space := self._space_named(step, renderer):
            self._spaces_looked_at.append(space)
        self._look()
        return self._real.home_of(step, renderer) if self._real.home_of else None

    def _look(self) -> None:
        self._has_looked = True
        if self._is_home_gone:
            raise StepError(host_is_gone(str(self._home)))

    def _space_named(self, step: StepDefinition, renderer: TemplateRenderer) -> str | None:
        assert self._places is not None
        with suppress(StepError):  # The step itself will say what is wrong.
            return self._places.space_named(step, renderer)
        return None


def _queue_of(live: LiveRun, record: StepRecord) -> str | None:
    """Its own, or that of the nearest group or call around it."""
    place: tuple[LiveRun, StepRecord] | None = (live, record)
    while place is not None:
        if queue := place[0].machine.step_of(place[1]).queue:
            return queue
        place = place[0].caller
    return None
