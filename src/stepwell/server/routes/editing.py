"""Saving a template that others may be editing too."""

from stepwell.server.routing import api_router

router = api_router("templates")
