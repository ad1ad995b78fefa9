"""A stretch of time that a person gives by its two ends."""

from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import NamedTuple, Self

from stepwell.core.durations import as_epoch_ms
from stepwell.core.errors import StepwellError, shortened


class Period(NamedTuple):
    """In milliseconds since the epoch. Both ends count, and either may be open."""

    first: int | None = None
    last: int | None = None

    @classmethod
    def between(cls, since: date | None, until: date | None) -> Self:
        """A day counts whole. Days, and times without a zone, are in UTC."""
        first, last = _epoch_ms(since, time.min), _epoch_ms(until, time.max)
        if first is not None and last is not None and first > last:
            raise StepwellError(f"the list would begin at {since}, after its end at {until}. Swap the two.")
        return cls(first, last)


ALL_TIME = Period()


def day_or_time(text: str) -> date:
    """By ISO 8601."""
    for kind in (date, datetime):
        with suppress(ValueError):
            return kind.fromisoformat(text)
    raise ValueError(f'"{shortened(text)}" is not a date or a time. Write it as 2031-01-28 or 2031-01-28T09:30:00Z')


def _epoch_ms(end: date | None, time_of_day: time) -> int | None:
    if end is None:
        return None
    moment = end if isinstance(end, datetime) else datetime.combine(end, time_of_day)
    return as_epoch_ms(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
