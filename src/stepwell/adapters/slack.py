"""Posts to Slack through slack-sdk."""

import asyncio
import html
import re
from collections.abc import AsyncIterator, Mapping
from functools import cached_property
from http.client import HTTPException
from typing import TYPE_CHECKING

from stepwell.core.durations import as_epoch_ms
from stepwell.core.errors import MissingHereError, StepwellError
from stepwell.core.values import Json
from stepwell.domain.messaging import SlackConfig, UnreachableError
from stepwell.domain.spaces import Message

if TYPE_CHECKING:
    from slack_sdk import WebClient

_EVENT_TYPE = "stepwell_message_posted"
_CHANNEL_ID = re.compile(r"[CDG][A-Z0-9]{6,}")
_CLOCK_SKEW_SECONDS = 600
_MOST_WAITS = 5
_LONGEST_WAIT_SECONDS = 120
_PASSING = ("fatal_error", "internal_error", "ratelimited", "rate_limited", "request_timeout", "service_unavailable")
_OF_THE_TOKEN = {
    *("invalid_auth", "not_authed", "account_inactive"),
    *("token_revoked", "token_expired", "not_allowed_token_type"),
}
_FIXES = {
    "channel_not_found": "Check slackChannel, and invite the app to a private channel.",
    "not_in_channel": "Invite the app to the channel.",
    "is_archived": "Unarchive the channel.",
}


class Slack:
    def __init__(self, config: SlackConfig, environment: Mapping[str, str]) -> None:
        self._config = config
        self._token = environment.get(config.token_env, "").strip()

    def preflight(self) -> None:
        _ = self._client

    async def post(self, channel: str, message: Message) -> None:
        """Escaped and unparsed, so that no text becomes a mention or a disguised link."""
        await self._call(
            "chat_postMessage",
            channel=channel,
            text=html.escape(message.content, quote=False),
            parse="none",
            link_names=False,
            unfurl_links=False,
            unfurl_media=False,
            metadata={"event_type": _EVENT_TYPE, "event_payload": {"message_id": message.id}},
        )

    async def has(self, channel: str, message: Message) -> bool:
        """Slack takes no idempotency key, so a post is told by its metadata."""
        since = as_epoch_ms(message.created_at) // 1000 - _CLOCK_SKEW_SECONDS
        where = {"channel": await self._id_of(channel), "oldest": str(since), "include_all_metadata": True}
        async for found in self._each("conversations_history", "messages", **where):
            if found.get("metadata", {}).get("event_payload", {}).get("message_id") == message.id:
                return True
        return False

    async def _id_of(self, channel: str) -> str:
        """Only posting takes a name."""
        if not _CHANNEL_ID.fullmatch(channel):
            async for found in self._each("conversations_list", "channels", exclude_archived=True):
                if found["name"] == channel.removeprefix("#"):
                    return str(found["id"])
        return channel

    async def _each(self, method: str, key: str, **arguments: Json) -> AsyncIterator[Json]:
        cursor = None
        while cursor != "":
            page = await self._call(method, **arguments, cursor=cursor, limit=200)
            for item in page.get(key, ()):
                yield item
            cursor = page.get("response_metadata", {}).get("next_cursor") or ""

    async def _call(self, method: str, **arguments: Json) -> Json:
        call = getattr(self._client, method)
        from slack_sdk.errors import SlackApiError, SlackClientError

        waits = 0
        while True:
            try:
                return await asyncio.to_thread(call, **arguments)
            except SlackApiError as error:
                seconds = _asked_wait(error.response)
                if seconds is None or seconds > _LONGEST_WAIT_SECONDS or waits == _MOST_WAITS:
                    raise self._refusal(method, error.response) from None
            except (OSError, HTTPException, SlackClientError) as error:
                fix = "Check the network, and slack.apiUrl in stepwell.yaml."
                raise UnreachableError(f"Slack gave no answer: {error}. {fix}") from None
            waits += 1
            await asyncio.sleep(seconds)

    def _refusal(self, method: str, response: Json) -> StepwellError:
        status, code = getattr(response, "status_code", None), response.get("error")
        said = f"Slack answered {method.replace('_', '.')} with"
        if status != 200 or not re.fullmatch(r"\w+", str(code)):
            return UnreachableError(f"{said} HTTP {status} and no result. Try again later.")
        if code in _PASSING:
            return UnreachableError(f"{said} {code}. Try again later.")
        fix = _FIXES.get(code, "Slack's reference for that method says what this means.")
        if code in _OF_THE_TOKEN:
            fix = f"Check the token in {self._config.token_env}."
        elif code == "missing_scope":
            fix = f"Give the app the scope {response.get('needed')}."
        return StepwellError(f"{said} {code}. {fix}")

    @cached_property
    def _client(self) -> "WebClient":
        try:
            from slack_sdk import WebClient
        except ImportError:
            raise MissingHereError("Slack needs the slack extra. Install it: pip install 'stepwell[slack]'") from None
        if not re.fullmatch(r"[!-~]+", self._token):
            state = "holds no token" if self._token else "is not set"
            raise MissingHereError(f"{self._config.token_env} {state}. Set it to the bot token of a Slack app.")
        # By default the client sends a post again when the connection breaks, which can double it.
        return WebClient(self._token, self._config.api_url, retry_handlers=[])


def _asked_wait(response: Json) -> int | None:
    if getattr(response, "status_code", None) != 429:
        return None
    asked = next((str(value) for name, value in response.headers.items() if name.lower() == "retry-after"), "")
    return int(asked) if asked.isdecimal() else 1
