"""What waits for a person."""

from stepwell.server.routing import api_router

router = api_router("inbox")
