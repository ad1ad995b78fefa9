"""Sends notifications through Apprise. Its URLs hold secrets, so no message here quotes one."""

import asyncio
import logging
import re
from typing import TYPE_CHECKING

from stepwell.core.errors import MissingHereError, StepwellError

if TYPE_CHECKING:
    from apprise import Apprise

# Apprise passes these on as the mentions of Slack, Discord and their like.
_MENTION = re.compile(
    r"<(?=@[!&]?\w+[|>]|!(?:here|channel|everyone|subteam)\b)|(?<!\w)@(?=(?:everyone|here|channel|all)\b)"
)
_ZERO_WIDTH_SPACE = "\u200b"


class Recipient:
    """One Apprise URL."""

    def __init__(self, url: str, place: str) -> None:
        try:
            import apprise
        except ImportError:
            fix = "Install it: pip install 'stepwell[notify]'"
            raise MissingHereError(f"notifications need the notify extra. {fix}") from None
        # Its log quotes URLs, and the answers of services.
        logging.getLogger("apprise").propagate = False
        service = apprise.Apprise.instantiate(url)
        if service is None:
            raise StepwellError(f"{place} is not a URL that Apprise knows. See its forms with: apprise --details")
        self.service_name = str(service.service_name)
        self._apprise: Apprise = apprise.Apprise(service)

    async def send(self, title: str, content: str) -> bool:
        said = await asyncio.to_thread(self._apprise.notify, _defused(content), _defused(title), body_format="text")
        return bool(said)


def _defused(text: str) -> str:
    return _MENTION.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)
