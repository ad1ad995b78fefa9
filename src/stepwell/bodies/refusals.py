"""Turns what a port gives or raises into a step's result."""

from collections.abc import Awaitable, Iterator
from contextlib import contextmanager

from stepwell.core.errors import StepError, StepwellError, StoreError
from stepwell.core.results import StepResult
from stepwell.core.values import Json
from stepwell.domain.messaging import UnreachableError

_WORTH_ANOTHER_ATTEMPT = (StoreError, UnreachableError)


async def result_of(work: Awaitable[Json]) -> StepResult:
    try:
        output = await work
    except StepwellError as error:
        return StepResult.failed(str(error), retry=isinstance(error, _WORTH_ANOTHER_ATTEMPT))
    return StepResult.ok() if output is None else StepResult.ok(output)


@contextmanager
def refusals_failing_the_step() -> Iterator[None]:
    """For a body that has more to do with what the port gives."""
    try:
        yield
    except _WORTH_ANOTHER_ATTEMPT:
        raise
    except StepwellError as error:
        raise StepError(str(error)) from None
