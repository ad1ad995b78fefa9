"""What every request passes before a route is matched, and every error on its way out."""

import logging
from urllib.parse import unquote_to_bytes

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stepwell.server.access import Access
from stepwell.server.bodies import RefusedRequestError, read_body
from stepwell.server.front import is_front
from stepwell.server.problems import send_problem
from stepwell.server.refusals import refusal_of

SITES = "stepwell.sites"
"""The key in the scope of the sites that the request's credential opens."""

_HEADERS = {
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
}

_log = logging.getLogger("stepwell")


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        has_begun = False

        async def send_with_headers(message: Message) -> None:
            nonlocal has_begun
            if message["type"] == "http.response.start":
                has_begun = True
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            await self._admit(scope, receive, send_with_headers)
        except Exception as error:
            refusal = refusal_of(error)
            if refusal.status == 500:
                _log.exception("a request to the API failed")
            if not has_begun:
                await send_problem(
                    send, refusal.status, refusal.detail, problems=refusal.problems, headers=refusal.headers
                )

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        if scope["path"] != "/healthz":
            self._access.refuse_foreigners(headers)
        if scope["path"] == "/healthz" or is_front(scope["path"]):
            _refuse_unreadable(scope["raw_path"])
            await self._app(scope, receive, send)
            return
        if not scope["path"].startswith("/api/"):
            raise RefusedRequestError(404, "there is nothing at this path. The API is under /api/v1/.")
        sites = self._access.sites_opened_by(headers)
        if not sites:
            raise RefusedRequestError(401, "this needs the API token. Send the header: Authorization: Bearer TOKEN")
        _refuse_unreadable(scope["query_string"])
        scope = {**scope, "path": _routable(scope["raw_path"]), SITES: sites}
        body = await read_body(scope, receive)
        if body and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise RefusedRequestError(415, "a body must be JSON. Send the header: Content-Type: application/json")
        unread = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, receive_again, send)


def _routable(raw_path: bytes) -> str:
    """Decoded but for `%2F` and `%25`, so that an id with a slash in it is still one segment."""
    _refuse_unreadable(raw_path)
    segments = (unquote_to_bytes(segment).decode() for segment in raw_path.split(b"/"))
    return "/".join(segment.replace("%", "%25").replace("/", "%2F") for segment in segments)


def _refuse_unreadable(part: bytes) -> None:
    try:
        text = unquote_to_bytes(part).decode()
    except UnicodeDecodeError:
        raise RefusedRequestError(400, "the URL is not percent-encoded UTF-8.") from None
    if "\0" in text:
        raise RefusedRequestError(400, "the URL holds a NUL character. Remove it.")
