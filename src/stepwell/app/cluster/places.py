"""Which steps need files that only one host has, and which host that is."""

from functools import partial

from stepwell.app.fork_files import CREATE_SPACE, reads_run_folder
from stepwell.app.runtime import Runtime
from stepwell.core.definition import StepDefinition
from stepwell.core.placeholders import TemplateRenderer
from stepwell.domain.shell import SCRIPT_BODY
from stepwell.domain.spaces import space_named
from stepwell.store import homes
from stepwell.store.cluster.ties import host_of_scripts


class HostPlaces:
    def __init__(self, runtime: Runtime) -> None:
        self.host = runtime.files.host
        self._runtime = runtime

    def needs_run_files(self, step: StepDefinition) -> bool:
        return reads_run_folder(step, self._runtime.bodies().catalog)

    def makes_files(self, step: StepDefinition) -> bool:
        return step.body_key == CREATE_SPACE

    def is_script(self, step: StepDefinition) -> bool:
        return step.body_key == SCRIPT_BODY

    async def host_of_scripts(self, root_id: str) -> str | None:
        return await self._runtime.stores.database.read(partial(host_of_scripts, root_id=root_id))

    def space_named(self, step: StepDefinition, renderer: TemplateRenderer) -> str | None:
        return space_named(step, renderer)

    async def host_of_run(self, root_id: str) -> str | None:
        return await self._runtime.stores.homes.host_of_run(root_id)

    async def host_of_space(self, space_id: str) -> str | None:
        return await self._runtime.stores.homes.host_of(homes.of_space(space_id))
