"""Says where each step of one root run may run, and notices a turn that looks at another host's files."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stepwell.cluster.ports import Places, Tie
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

    async def place(self, live: LiveRun, record: StepRecord) -> tuple[str, str | None, Tie]:
        """Its queue, its host, and what holds it there."""
        named = next((step.queue for step in _steps_outward(live, record) if step.queue), None)
        if self._places is None:
            return named or DEFAULT_QUEUE, None, Tie.NONE
        return named or DEFAULT_QUEUE, *await self._host_for(self._places, live, record, has_queue=named is not None)

    async def _host_for(
        self, places: Places, live: LiveRun, record: StepRecord, *, has_queue: bool
    ) -> tuple[str | None, Tie]:
        own = live.machine.step_of(record)
        needs_files = not has_queue and places.makes_files(own)
        for graph, step, renderer in live.scene.around(own, record.key[1]).outward():
            if (space := self._space_named(step, renderer)) and (host := await places.host_of_space(space)):
                return host, Tie.FILES
            if (graph.digest, step.id) not in self._needs_files:
                self._needs_files[graph.digest, step.id] = places.needs_run_files(step)
            needs_files |= self._needs_files[graph.digest, step.id]
        if self._home is not None:
            # The paths of the run's files may have come to any step as values.
            return (self._home, Tie.FILES) if needs_files else (None if has_queue else self._home, Tie.NONE)
        if needs_files:
            return None if has_queue else await places.host_of_scripts(self._root_id), Tie.FIRST_FILES
        if has_queue or not places.is_script(own) or any(step.for_each for step in _steps_outward(live, record)):
            return None, Tie.NONE
        return await places.host_of_scripts(self._root_id), Tie.SCRIPTS

    async def host_that_had_to_look(self, gone_hosts: Collection[str]) -> str | None:
        if self._places is None:
            return None
        hosts = [await self._places.host_of_space(space) for space in self._spaces_looked_at]
        if self._has_looked:
            hosts.append(self._home or await self._places.host_of_scripts(self._root_id))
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


def _steps_outward(live: LiveRun, record: StepRecord) -> Iterator[StepDefinition]:
    """Its own, and each group or call around it."""
    place: tuple[LiveRun, StepRecord] | None = (live, record)
    while place is not None:
        yield place[0].machine.step_of(place[1])
        place = place[0].caller
