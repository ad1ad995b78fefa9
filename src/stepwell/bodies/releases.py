"""The `release.*` bodies."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from stepwell.bodies.refusals import result_of
from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Model
from stepwell.core.errors import shortened
from stepwell.core.results import StepResult
from stepwell.core.values import Json
from stepwell.domain.releases import Commit, CommitLogPort, Wanted
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body


class CommitsConfig(Model):
    repo: str = Field(".", description="A repository's name or path.", json_schema_extra=hints.REPO)
    since: str = Field("", description="The tag, branch or commit before the range. Default: the last tag.")
    until: str = Field("HEAD", description="The last commit of the range.")
    fetch: bool = Field(False, description="Takes branches, tags and `HEAD` as `origin` has them now.")
    part_size: int = Field(
        40_000, ge=1000, description="The most characters in one part.", json_schema_extra=hints.RARE
    )


class Note(Model):
    section: str
    text: str
    commits: list[str] = Field(default_factory=list)


class NotesConfig(Model):
    title: str = Field(description="The heading.")
    sections: list[str] = Field([], description="Their order. Any others follow.")
    notes: list[list[Note]] = Field(
        description="For each part, a list of `{section, text, commits}`.", json_schema_extra=hints.YAML
    )
    hashes: list[str] | None = Field(
        None, description="The only commits that a note may cite. Default: any.", json_schema_extra=hints.YAML
    )


def release_bodies(log: CommitLogPort) -> list[Body]:
    async def collect(ctx: StepContext[CommitsConfig]) -> Json:
        config = ctx.config
        wanted = Wanted(config.repo, ctx.folder, config.since or None, config.until or "HEAD", config.fetch)
        found = await log.read(wanted, ctx.warn)
        ends: dict[str, Json] = {"since": found.since or "the first commit", "head": found.head}
        hashes, parts = [commit.hash for commit in found.commits], [*_parts(found.commits, config.part_size)]
        return {**ends, "count": len(hashes), "hashes": hashes, "parts": parts}

    async def commits(ctx: StepContext[CommitsConfig]) -> StepResult:
        return await result_of(collect(ctx))

    reads = "Reads a range of commits. Outputs `{since, head, count, hashes, parts}`; each part fits a prompt."
    writes = "Outputs notes as Markdown, grouped by section."
    return [
        Body(BodyDeclaration("release.commits", reads, CommitsConfig, title="Read commits"), commits),
        Body(BodyDeclaration("release.notes", writes, NotesConfig, title="Write release notes"), _notes),
    ]


def _parts(commits: Sequence[Commit], size: int) -> Iterator[str]:
    part = ""
    for entry in (entry for commit in commits for entry in _entries(commit, size)):
        if len(part) + len(entry) > size:
            yield part
            part = ""
        part += entry
    if part:
        yield part


def _entries(commit: Commit, size: int) -> Iterator[str]:
    """A message that is longer than a part goes on in the next, under the same head."""
    head = f"commit {commit.hash} by {commit.author[:100]}\n"
    room = size - len(head) - 2
    for start in range(0, len(commit.message) or 1, room):
        yield f"{head}{commit.message[start : start + room]}\n\n"


async def _notes(ctx: StepContext[NotesConfig]) -> StepResult:
    sections: dict[str, list[str]] = {name: [] for name in ctx.config.sections}
    notes = [note for part in ctx.config.notes for note in part]
    named = {commit for note in notes for commit in note.commits}
    unknown = set() if ctx.config.hashes is None else named.difference(ctx.config.hashes)
    if unknown:
        ctx.warn(f"these are no commits of the range, and are not cited: {shortened(', '.join(sorted(unknown)))}")
    for note in notes:
        commits = [commit for commit in note.commits if commit not in unknown]
        cited = f" ({', '.join(commits)})" if commits else ""
        sections.setdefault(note.section, []).append(f"- {' '.join(note.text.split())}{cited}")
    blocks = [f"## {name}\n\n" + "\n".join(lines) for name, lines in sections.items() if lines]
    return StepResult.ok("\n\n".join([f"# {ctx.config.title}", *(blocks or ["Nothing to announce."])]))
