"""The tables. Times are milliseconds since the epoch, money is micro-dollars, and values are JSON text.

A change here needs a migration; a test holds the two together.
"""

from stepwell.store.schema import (
    admission,
    cluster,
    code,
    forks,
    hosts,
    meetings,
    money,
    plans,
    pulls,
    reviews,
    runs,
    skills,
    spaces,
    tickets,
    triggers,
)
from stepwell.store.schema.base import metadata

__all__ = [
    "REVISION",
    "admission",
    "cluster",
    "code",
    "forks",
    "hosts",
    "meetings",
    "metadata",
    "money",
    "plans",
    "pulls",
    "reviews",
    "runs",
    "skills",
    "spaces",
    "tickets",
    "triggers",
]

REVISION = "0016"
