"""The `temporal` key of `stepwell.yaml`."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from stepwell.core.definition import Duration, Model
from stepwell.core.durations import parse_duration


def _an_address(text: str) -> str:
    match = re.fullmatch(r"(?:[\w.-]+|\[[0-9A-Fa-f:]+\]):([0-9]{1,5})", text, re.ASCII)
    if match is None or not 0 < int(match[1]) < 2**16:
        raise ValueError("must be a host and a port with no scheme, such as temporal.example.com:7233")
    return text


def _seconds_to_a_day(text: str) -> str:
    if not 1000 <= parse_duration(text) <= 86_400_000:
        raise ValueError("must be from 1s to 1d")
    return text


_Timeout = Annotated[Duration, AfterValidator(_seconds_to_a_day)]


class TemporalConfig(Model):
    address: Annotated[str, AfterValidator(_an_address)] = Field(description="The server's host and port.")
    namespace: str = Field(default="default", min_length=1, max_length=255)
    heartbeat_timeout: _Timeout = Field(default="30s", description="A worker that is silent for so long is dead.")
    host_timeout: _Timeout = Field(default="5m", description="How long a step waits for the host of its run's files.")
    max_history_events: int = Field(
        default=4000, ge=100, le=40_000, description="A run's workflow continues as new after about so many events."
    )
