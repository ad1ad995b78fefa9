"""The HTTP API, the web page and the health check."""

from functools import cache
from importlib.metadata import version
from typing import NoReturn

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from stepwell.server import answers
from stepwell.server.access import Access
from stepwell.server.front import add_front
from stepwell.server.guard import Guard
from stepwell.server.metrics import Metrics
from stepwell.server.openapi import complete
from stepwell.server.routes import (
    code,
    editing,
    gates,
    inbox,
    meetings,
    outlines,
    palette,
    plans,
    repos,
    reviews,
    runs,
    skills,
    spaces,
    spend,
    steps,
    streams,
    templates,
    testing,
    tickets,
    triggers,
    upkeep,
)
from stepwell.server.routing import operation_id
from stepwell.server.site import Setting


def build_api(setting: Setting) -> FastAPI:
    api = FastAPI(
        title="Stepwell",
        version=version("stepwell"),
        openapi_url=None,  # It is a route like any other, behind the token.
        redirect_slashes=False,
        generate_unique_id_function=operation_id,
        exception_handlers={HTTPException: _leave_to_the_guard, RequestValidationError: _leave_to_the_guard},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    access = Access(setting)
    api.add_middleware(Guard, access)
    api.state.stopping = setting.stopping
    api.state.metrics = {site.name: Metrics(site.service) for site in setting.sites}
    api.add_api_route("/healthz", get_health, tags=["open"])
    api.add_api_route("/healthz", get_health, methods=["HEAD"], include_in_schema=False)
    # Streams come first, or `/runs/stream` would be taken for a run's id.
    engine = (
        streams,
        runs,
        steps,
        outlines,
        gates,
        spend,
        templates,
        editing,
        palette,
        triggers,
        testing,
        plans,
        inbox,
    )
    for subject in (*engine, tickets, spaces, repos, reviews, code, skills, meetings, upkeep):
        api.include_router(subject.router)
    add_front(api, access)
    generate = api.openapi
    api.openapi = cache(lambda: complete(generate()))  # type: ignore[method-assign]
    return api


async def get_health() -> answers.Health:
    """Answers for as long as the server does."""
    return answers.Health(status="ok")


async def _leave_to_the_guard(_: Request, error: Exception) -> NoReturn:
    raise error
