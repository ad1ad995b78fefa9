"""The web page's files, and logging a browser in. None of it needs a credential, and none holds a workspace's data."""

import secrets
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from stepwell.server.access import Access
from stepwell.server.bodies import RefusedRequestError
from stepwell.server.site import Site

_PAGE = Path(__file__).with_name("page")
_SCREENS = ("w", "runs", "launch", "templates", "editor", "inbox", "tickets", "spaces", "spend")
_NONCE_MARK = "STEPWELL_NONCE"
# The nonce is for the one style sheet that the code editor makes.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; font-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_WITHOUT_PAGE = """Stepwell

This copy was installed without its web page. Install it again, without STEPWELL_SKIP_PAGE.
The API is under /api/v1/, and /api/v1/openapi.json describes it.
"""


def is_front(path: str) -> bool:
    return path in ("/", "/login") or path.startswith("/assets/") or path.removeprefix("/").split("/")[0] in _SCREENS


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        """Their names hold a hash of what is in them."""
        response = await super().get_response(path, scope)
        response.headers["cache-control"] = "public, max-age=31536000, immutable"
        return response


def add_front(api: FastAPI, access: Access) -> None:
    async def page(_: Request) -> Response:
        return _page()

    async def log_in(request: Request) -> Response:
        """With the link's code, or from the page with a token."""
        if request.method == "POST":
            if not (sites := access.sites_opened_by_token(request.headers)):
                raise RefusedRequestError(401, "that is not the API token of a workspace on this server.")
            return _with_cookie(
                Response(status_code=204), request, [*access.sites_opened_by_cookie(request.headers), *sites]
            )
        if sites := access.use_up_login_code(request.query_params.get("code", "")):
            return _with_cookie(RedirectResponse("/", 303), request, sites)
        if "text/html" in request.headers.get("accept", ""):
            return RedirectResponse("/?link=used", 303)
        raise RefusedRequestError(403, "this link is wrong or has been used. Open / and give the API token.")

    def _with_cookie(response: Response, request: Request, sites: list[Site]) -> Response:
        is_secure = access.is_behind_https(request.headers)
        cookie = access.cookie_for(sites)
        response.set_cookie(access.cookie_name, cookie, httponly=True, samesite="strict", secure=is_secure)
        return response

    api.add_route("/login", log_in, ["GET", "POST"], include_in_schema=False)
    for path in ("/", *(f"/{screen}{rest}" for screen in _SCREENS for rest in ("", "/{rest:path}"))):
        api.add_route(path, page, include_in_schema=False)
    if _PAGE.exists():
        api.mount("/assets", GZipMiddleware(_Assets(directory=_PAGE / "assets"), compresslevel=4))


def _page() -> Response:
    if not _PAGE.exists():
        return PlainTextResponse(_WITHOUT_PAGE)
    nonce = secrets.token_urlsafe(18)
    text = (_PAGE / "index.html").read_text("utf-8").replace(_NONCE_MARK, nonce)
    return HTMLResponse(text, headers={"content-security-policy": _POLICY.format(nonce=nonce)})
