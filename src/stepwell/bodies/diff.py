"""`repos.diff`: a checkout's change, in parts that each fit a prompt."""

import asyncio
import re
from collections.abc import Iterable, Iterator
from typing import Annotated

from pydantic import Field

from stepwell.bodies.refusals import result_of
from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Count, Model, Names
from stepwell.core.errors import StepwellError
from stepwell.core.results import StepResult
from stepwell.core.values import Json, well_formed
from stepwell.domain.changes import TOO_LARGE, ChangePort, FileChange
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body

_HUNK_START = re.compile(r"@@ -\S+ \+(\d+)")
_SHORTEST_LINE = 8


class DiffConfig(Model):
    space_id: str = Field(description="A space with one checkout. In `chat` mode its edits count, and are staged.")
    base: str = Field("", description="Default: where the space's new branch starts, else the default branch.")
    exclude: Names = Field([], description="Patterns of files to leave out, such as `*.lock`.")
    part_size: Annotated[Count, Field(ge=1000)] = Field(
        60_000, description="The most characters in one part.", json_schema_extra=hints.RARE
    )
    max_parts: Count = Field(20, description="A larger change fails the step.", json_schema_extra=hints.RARE)


def diff_body(changes: ChangePort) -> Body:
    async def described(config: DiffConfig) -> Json:
        most_lines = config.max_parts * config.part_size // _SHORTEST_LINE
        change = await changes.change_in(config.space_id, config.base, config.exclude, most_lines)
        parts = await asyncio.to_thread(in_parts, change.files, config.part_size)
        if len(parts) > config.max_parts:
            raise StepwellError(
                f"the change needs {len(parts):,} parts, and {config.max_parts} are allowed. {TOO_LARGE}"
            )
        commits = {"folder": str(change.folder), "base": change.base, "head": change.head}
        files = list(dict.fromkeys(each.path for each in change.files))
        return commits | {"files": files, "leftOut": list(change.left_out), "parts": parts}

    async def diff(ctx: StepContext[DiffConfig]) -> StepResult:
        return await result_of(described(ctx.config))

    description = (
        "Outputs a checkout's [change](builtins.md#the-review): `{folder, base, head, files, leftOut, parts}`."
    )
    return Body(BodyDeclaration("repos.diff", description, DiffConfig, title="Read a diff"), diff)


def in_parts(files: Iterable[FileChange], size: int) -> list[str]:
    """A file is divided only if no part could hold it."""
    parts: list[list[str]] = []
    room = 0
    for piece in (piece for file in files for piece in _pieces(file, size)):
        if len(piece) > room:
            parts.append([])
            room = size
        parts[-1].append(piece)
        room -= len(piece)
    return ["".join(part) for part in parts]


def _pieces(file: FileChange, size: int) -> Iterator[str]:
    title = well_formed(f"=== {file.path} ({file.kind})".replace("\n", "\\n"))
    continued = f"{title}, continued\n"
    width = max(size - len(continued), size // 2)
    piece, room = [f"{title}\n"], width
    for line in _numbered(well_formed(file.hunks)):
        for text in (line[start : start + width] for start in range(0, len(line), width)):
            if len(text) > room:
                yield "".join(piece)
                piece, room = [continued], width
            piece.append(text)
            room -= len(text)
    yield "".join(piece)


def _numbered(hunks: str) -> Iterator[str]:
    """Each line has its number in the new file, since models count badly and a part may start in mid-hunk."""
    number = 0
    for line in filter(None, hunks.split("\n")):
        if start := _HUNK_START.match(line):
            number = int(start[1])
            yield f"{line}\n"
        elif line[0] in "+ ":
            yield f"{number:>5} {line}\n"
            number += 1
        else:
            yield f"      {line}\n"
