"""Runs the server: listens, works, and on a signal leaves every run resumable."""

import asyncio
import gc
import os
import signal
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

import uvicorn

from stepwell.adapters.system import on_stop_signal
from stepwell.app.addresses import remember_url
from stepwell.app.service import Service
from stepwell.app.workspace import Workspace
from stepwell.core.errors import StepwellError
from stepwell.server.api import build_api
from stepwell.server.protocol import BoundedProtocol
from stepwell.server.site import Setting, Site
from stepwell.server.tokens import api_token
from stepwell.server.webhooks import WebhookFront

_BACKLOG = 2048
_REQUESTS_GRACE_SECONDS = 5
# Longer than proxies keep an idle connection, so that it is never closed under one.
_KEEP_ALIVE_SECONDS = 125


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """They are handled below, because the runs must stop too."""
        yield


async def serve(
    folders: Sequence[Path], host: str, port: int, on_ready: Callable[[Setting], None], on_stop: Callable[[], None]
) -> None:
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        sites = [await _open(stack, name, folder) for name, folder in _named(folders).items()]
        _refuse_one_database_for_two(sites)
        public = [url.rstrip("/") for site in sites if (url := site.service.runtime.config.public_url)]
        setting = Setting(sites, [_url_of(listener), *public])
        for site in sites:
            remember_url(site.service.runtime, setting.origins[0])
        server = _Server(_config(setting))

        def stop(_: signal.Signals) -> None:
            is_repeated = setting.stopping.is_set()
            if not is_repeated:
                on_stop()
            setting.stopping.set()
            server.should_exit, server.force_exit = True, is_repeated
            for site in sites:
                site.service.runtime.pause(force=is_repeated)

        on_stop_signal(stop)
        gc.freeze()  # What has been loaded so far stays, so no collection needs to walk it.
        on_ready(setting)
        async with asyncio.TaskGroup() as tasks:
            working = [tasks.create_task(site.service.work()) for site in sites]
            await server.serve([listener])
            for task in working:
                task.cancel()


def _named(folders: Sequence[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for folder in folders:
        if (other := named.setdefault(folder.name or "root", folder)) != folder:
            raise StepwellError(f"{other} and {folder} have one name, and the API tells workspaces by it. Rename one.")
    return named


def _refuse_one_database_for_two(sites: Sequence[Site]) -> None:
    """Each would run the other's triggers in its own folder."""
    users: dict[str, str] = {}
    for site in sites:
        if (url := site.service.runtime.database_url) and (other := users.setdefault(url, site.name)) != site.name:
            fix = "Unset STEPWELL_DATABASE_URL, and give each its own under database in its stepwell.yaml."
            raise StepwellError(f"the workspaces {other} and {site.name} name one database. {fix}")


async def _open(stack: AsyncExitStack, name: str, folder: Path) -> Site:
    # A step that runs the stepwell command must reach its own workspace.
    environment = {**os.environ, "STEPWELL_WORKSPACE": str(folder)}
    service = Service(await stack.enter_async_context(Workspace(folder, environment=environment)))
    await service.runtime.engine.reach()
    return Site(name, service, api_token(service.runtime))


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=_BACKLOG
        )
    except (OSError, TypeError, UnicodeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "no such address"
        raise StepwellError(
            f"cannot listen on {host} port {port}: {cause}. Choose another with --host and --port."
        ) from None
    # Connections inherit it. Without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _config(setting: Setting) -> uvicorn.Config:
    """There is no access log, because a webhook's path is its secret."""
    return uvicorn.Config(
        WebhookFront(setting, build_api(setting)),
        http=BoundedProtocol,
        interface="asgi3",
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        backlog=_BACKLOG,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_REQUESTS_GRACE_SECONDS,
    )
