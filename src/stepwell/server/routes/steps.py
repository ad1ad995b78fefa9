"""One step of a run, in parts that stay small however large the run is."""

from stepwell.server.routing import api_router

router = api_router("steps")
