"""Writes to the terminal or a pipe. Whatever a step or a user wrote stays text."""

import json
import re
import sys
from collections.abc import Sequence
from datetime import datetime

from stepwell import Usage
from stepwell.cli.streams import results
from stepwell.core.values import Json, well_formed
from stepwell.domain.budgets import dollars

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Drops colours, and spells out any other character that could steer a terminal."""
    plain = _COLOUR.sub("", text).replace("\r\n", "\n")
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), plain)


def one_line(text: str, most: int = 100) -> str:
    line = " ".join(harmless(text[: most * 4]).split())
    return line if len(line) <= most and len(text) <= most * 4 else line[: most - 1] + "…"


def show(text: str, end: str = "\n") -> None:
    """A command's result, on stdout."""
    results().write((harmless(text) + end).encode(results().encoding, "backslashreplace"))


def tell(text: str) -> None:
    """Progress, warnings and errors, on stderr."""
    print(harmless(text), file=sys.stderr, flush=True)


def show_json(document: Json) -> None:
    text = json.dumps(document, ensure_ascii=False, indent=2 if results().is_terminal else None)
    escaped = _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", well_formed(text))
    show_exactly(escaped + "\n")


def show_exactly(text: str) -> None:
    """For output that a program reads."""
    results().write(text.encode())


def table(rows: Sequence[Sequence[str]]) -> str:
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows)


def indented(text: str, by: int = 2) -> str:
    return "\n".join(" " * by + line if line else line for line in text.split("\n"))


def cost(usage: Usage) -> str:
    if usage.cost_usd is None:
        return "unpriced"
    known = dollars(usage.cost_micros)
    return f"{known} + {usage.unpriced_calls} unpriced" if usage.unpriced_calls else known


def spend(usage: Usage) -> str:
    """Cost and tokens, or nothing for work that called no model."""
    return "" if usage == Usage() else f"{cost(usage)}, {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"


def elapsed(start: datetime | None, end: datetime | None) -> str:
    if start is None or end is None:
        return ""
    seconds = (end - start).total_seconds()
    if seconds < 60:
        return f"{seconds * 1000:.0f}ms" if seconds < 1 else f"{seconds:.1f}s"
    minutes, seconds = divmod(int(seconds), 60)
    return f"{minutes}m{seconds:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def local_time(time: datetime) -> str:
    return time.astimezone().strftime("%Y-%m-%d %H:%M:%S")
