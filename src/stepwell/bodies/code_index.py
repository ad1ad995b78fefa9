"""The `code.index` body."""

from functools import partial

from pydantic import Field

from stepwell.bodies.refusals import result_of
from stepwell.core import hints
from stepwell.core.declaration import BodyDeclaration
from stepwell.core.definition import Model
from stepwell.core.results import StepResult
from stepwell.core.values import Json
from stepwell.domain.code import CodeIndexerPort
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body


class IndexConfig(Model):
    repo: str = Field(
        default=".", description="A registered repository, or the path of any folder.", json_schema_extra=hints.REPO
    )


_INDEX = BodyDeclaration(
    "code.index",
    "Stores the symbols, calls and imports of a folder's source files that have changed.",
    IndexConfig,
    title="Index code",
)


def code_index_body(indexer: CodeIndexerPort) -> Body:
    return Body(_INDEX, partial(_index, indexer))


async def _index(indexer: CodeIndexerPort, ctx: StepContext[IndexConfig]) -> StepResult:
    async def work() -> Json:
        done = await indexer.index(ctx.config.repo, ctx.folder, ctx.log)
        if not done.index.files:
            ctx.warn(f"{done.index.root} holds no file of Python, JavaScript, TypeScript, Go, Rust or Java.")
        if done.index.notes:
            ctx.warn(f"{done.index.notes:,} of the files could not be read in full. See which: stepwell code notes")
        return done.index.to_json() | {"changed": done.changed, "removed": done.removed}

    return await result_of(work())
