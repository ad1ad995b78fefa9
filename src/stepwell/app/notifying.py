"""The notifier port: from a name under `notify` in `stepwell.yaml` to its Apprise URLs."""

import asyncio
import re
from functools import partial

from stepwell.adapters.notifications import Recipient
from stepwell.app.runtime import Runtime
from stepwell.core.errors import MissingHereError, StepwellError, shortened, suggestion
from stepwell.domain.messaging import VARIABLE_IN_URL, UnreachableError
from stepwell.domain.remotes import is_url


class Notifier:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def preflight(self, target: str) -> None:
        self._recipients(target)

    async def send(self, target: str, title: str, content: str, once: tuple[str, str] | None = None) -> None:
        runtime = self._runtime
        recipients = await asyncio.to_thread(self._recipients, target)
        served = await runtime.stores.notebook.read(*once) if once else {}
        failed = []
        for place, recipient in recipients.items():
            if place in served:
                continue
            if not await recipient.send(runtime.mask.text(title), runtime.mask.text(content)):
                failed.append(f"{place} ({recipient.service_name})")
            elif once:
                await runtime.stores.notebook.write(*once, place, {})
        if failed:
            fix = "Check the URL and the network. To see why, run: apprise -vv -b test URL"
            raise UnreachableError(f"the notification was not taken by {', '.join(failed)}. {fix}")

    def _recipients(self, target: str) -> dict[str, Recipient]:
        """Each under its place in `stepwell.yaml`, which is all that a message says of it."""
        targets = self._runtime.config.notify
        if is_url(target) and target not in targets:
            raise StepwellError("a URL holds secrets, so it goes under notify in stepwell.yaml. Give its name here.")
        if not targets.get(target):
            others = (name for name in targets if name != target)
            fix = suggestion(target, others, f'Add: notify: {{{shortened(target)}: "${{NOTIFY_URL}}"}}')
            raise StepwellError(f'stepwell.yaml has no URL for "{shortened(target)}" under notify. {fix}')
        urls = {f"notify.{target}[{index}]": url for index, url in enumerate(targets[target])}
        return {at: Recipient(VARIABLE_IN_URL.sub(partial(self._value, at), url), at) for at, url in urls.items()}

    def _value(self, place: str, variable: re.Match[str]) -> str:
        name = variable[1] or variable[2]
        if not (value := self._runtime.environment.get(name, "").strip()):
            raise MissingHereError(f"{place} in stepwell.yaml reads {name}, which is not set. Set that variable.")
        return value
