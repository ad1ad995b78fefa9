"""What a body is given."""

import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Generic

from typing_extensions import TypeVar

from stepwell.core.definition import StepDefinition
from stepwell.core.masking import SecretMask, StreamMask
from stepwell.core.placeholders import TemplateRenderer
from stepwell.core.usage import Charge, Usage
from stepwell.core.values import Json, encode, private_copy, well_formed
from stepwell.engine.ports import StepLog
from stepwell.engine.surroundings import Surroundings

ConfigT = TypeVar("ConfigT", default=Any)


class StepContext(Generic[ConfigT]):
    """One call of a body: its configuration, what it can see, and how it reports. Safe to use from any thread."""

    config: ConfigT
    """The body's declared keys, rendered and checked. `None` if it declares none."""
    extras: dict[str, Json]
    """The step's `extras`, rendered."""

    def __init__(
        self,
        surroundings: Surroundings,
        attempt: int,
        wakeups: Mapping[str, Json] | None,
        log: StepLog,
        mask: SecretMask,
        report: Callable[[Charge | str], None],
        stored: Callable[[], Awaitable[None]],
    ) -> None:
        self.attempt = attempt
        """Counts from 1."""
        self.wakeups = wakeups
        """`None` on a first call. After a suspension, the payload of each awaited event that has arrived."""
        self.should_stop = False
        """Turns true on a timeout or a cancel. A sync body cannot be interrupted, so a long one should look."""
        self.details: dict[str, Json] = {}
        """Facts that later steps read as `$steps.ID.NAME`, however the attempt ends."""
        self.surroundings = surroundings
        self.mask = mask
        self.stored = stored
        """Returns once all that the run's steps have reported so far is on disk. Await it on the event loop."""
        self._log = log
        self._report = report

    @property
    def run_id(self) -> str:
        return self.surroundings.run_id

    @property
    def step(self) -> StepDefinition:
        return self.surroundings.step

    @property
    def idempotency_key(self) -> str:
        """The same for every attempt of this step or item, and different for any other."""
        return self.surroundings.idempotency_key

    @property
    def index(self) -> int | None:
        """The item's position, in a forEach."""
        return self.surroundings.index

    @property
    def item(self) -> Json:
        return private_copy(self.renderer.variables.get(self.step.item_key))

    @cached_property
    def state(self) -> Mapping[str, Json]:
        """What this step's ancestors wrote."""
        return _Copies(self.renderer.state)

    @cached_property
    def trigger(self) -> Mapping[str, Json]:
        """The run's payload, which holds its inputs."""
        return _Copies(self.renderer.trigger)

    @property
    def folder(self) -> Path:
        """The step's working folder."""
        return self.surroundings.folder

    @property
    def renderer(self) -> TemplateRenderer:
        return self.surroundings.renderer

    def render(self, text: str) -> str:
        return self.renderer.render(text)

    def log(self, line: str) -> None:
        """Adds a line to the step's log."""
        self._log.write(self.mask.text(well_formed(f"{line}\n")))

    def log_stream(self) -> "LogStream":
        """For text that arrives in pieces, where a secret could be cut in two."""
        return LogStream(self._log, self.mask)

    def warn(self, message: str) -> None:
        """Adds a warning to the run."""
        self._report(self.mask.text(well_formed(message)))

    def report_usage(
        self, *, input_tokens: int = 0, output_tokens: int = 0, cost_usd: float | None, account: str | None = None
    ) -> None:
        """Records one call's spend at once, so that it counts even if the attempt fails. `None` is unpriced.

        The spend report lists it under `account`, by default the body's key.
        """
        micros = (cost_usd or 0) * 1_000_000
        # A call that costs anything never counts as free.
        counts = (int(input_tokens), int(output_tokens), 1 if 0 < micros < 1 else round(micros))
        if not all(0 <= count < 2**48 for count in counts):
            raise ValueError("tokens and cost cannot be negative or astronomical")
        usage = Usage(*counts, unpriced_calls=int(cost_usd is None))
        self._report(Charge(self.mask.text(well_formed(account or self.step.body_key or "")), usage))

    def close(self) -> None:
        """The engine calls this once the body has ended. Later reports are dropped."""
        self._log.close()
        self._report = lambda _: None


def transcribe(context: StepContext, entry: Mapping[str, Json]) -> None:
    """Adds an entry, which is already masked, to the step's transcript. Only built-in bodies keep one."""
    context._log.transcribe(encode({"attempt": context.attempt, **entry}))


class LogStream:
    def __init__(self, log: StepLog, mask: SecretMask) -> None:
        self._log = log
        self._mask = StreamMask(mask)
        self._lock = threading.Lock()

    def write(self, piece: str, *, last: bool = False) -> str:
        """Logs a piece, and gives the masked text that went out. The `last` piece releases what was held back."""
        with self._lock:
            masked = self._mask.feed(well_formed(piece), last=last)
        if masked:
            self._log.write(masked)
        return masked


class _Copies(Mapping[str, Json]):
    """Hands out copies, so that a body cannot change what other steps see."""

    def __init__(self, source: Mapping[str, Json]) -> None:
        self._source = source

    def __getitem__(self, key: str) -> Json:
        return private_copy(self._source[key])

    def __contains__(self, key: object) -> bool:
        return key in self._source

    def __iter__(self) -> Iterator[str]:
        return iter(self._source)

    def __len__(self) -> int:
        return len(self._source)
