"""A template's graph, for drawing."""

from stepwell.server.routing import api_router

router = api_router("outlines")
