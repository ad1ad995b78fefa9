"""The `serve` command."""

import logging
import os
from typing import TYPE_CHECKING, Annotated

import typer

from stepwell.app.addresses import DEFAULT_HOST, DEFAULT_PORT
from stepwell.app.config import find_workspace
from stepwell.cli.command import STOPPING, Invocation
from stepwell.cli.output import tell

if TYPE_CHECKING:
    from stepwell.server.site import Setting


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"error: {self.format(record)}")


def log_errors() -> None:
    logging.basicConfig(level=logging.ERROR, handlers=[_ToStderr()], format="%(message)s")


async def serve(
    invocation: Invocation,
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = DEFAULT_HOST,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free one.")] = DEFAULT_PORT,
) -> None:
    """Serve the web page, the API, webhooks, schedules and events.

    Also continues every run whose process is gone. Repeat --workspace to serve several.
    """
    from stepwell.server import serving

    log_errors()
    folders = [find_workspace(named, os.environ) for named in invocation.folders] or [find_workspace(None, os.environ)]
    await serving.serve(folders, host, port, lambda setting: _announce(invocation, setting), lambda: tell(STOPPING))


def _announce(invocation: Invocation, setting: "Setting") -> None:
    from stepwell.server.tokens import TOKEN_VARIABLE, token_file

    url, link = setting.origins[0], f"{setting.origins[0]}/login?code={setting.login_code}"
    is_given = bool(os.environ.get(TOKEN_VARIABLE, "").strip())
    files = {site.name: None if is_given else str(token_file(site.service.runtime)) for site in setting.sites}
    workspaces = [{"name": name, "tokenFile": file} for name, file in files.items()]
    lines = [f"  {name}: its API token is in {file or TOKEN_VARIABLE}" for name, file in files.items()]
    invocation.answer(
        lambda: {"url": url, "loginUrl": link, "workspaces": workspaces},
        lambda: "\n".join([f"Serving on {url}", *lines, f"Open the web page with this link, which works once: {link}"]),
    )
