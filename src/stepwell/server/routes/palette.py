"""The bodies that a step can have, with their declarations."""

from stepwell.server.routing import api_router

router = api_router("templates")
