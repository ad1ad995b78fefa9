"""The port through which bodies run bash."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

SCRIPT_BODY = "pipeline.bashScript"

MARKER_VARIABLE = "STEPWELL_IDEMPOTENCY_KEY"
"""Every script has it, so recovery can tell a script's processes from strangers that got the same ids."""

RUN_VARIABLE = "STEPWELL_RUN_ID"
NEVER_INHERITED = ("STEPWELL_API_TOKEN",)


@dataclass(frozen=True, slots=True)
class ShellCommand:
    source: Callable[[int], str]
    """Gives one line of bash, for the descriptor from which it can read `data`."""
    data: bytes
    name: str
    folder: Path
    environment: Mapping[str, str]
    """On top of the process's own."""
    on_stdout: Callable[[bytes], None]
    on_stderr: Callable[[bytes], None]
    withheld: Collection[str] = ()
    """Variables of the process's own that the command does not get."""
    is_tied: bool = False
    """Its process group dies as soon as this process is killed, and not only at recovery."""


class ShellPort(Protocol):
    async def run(self, command: ShellCommand) -> int:
        """Gives the exit code, or minus the signal. However it ends, cancelled too, no process of it is left.

        Raises `OSError` if bash could not start, and then nothing of the script has run.
        """
