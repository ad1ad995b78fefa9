"""Tells this host's files from those of the others that share its database. On SQLite there are no others."""

from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from stepwell.app.runtime import Runtime
from stepwell.core.errors import ConflictError
from stepwell.domain.spaces import Space


def own_host(runtime: Runtime) -> str | None:
    return runtime.files.host if runtime.is_shared else None


def is_another(runtime: Runtime, host: str | None) -> bool:
    if host is None or not runtime.is_shared:
        return False
    # Asking for its name would make a host of a folder that is none.
    return not runtime.files.data.exists() or host != runtime.files.host


def where_it_is(runtime: Runtime, what: str, host: str | None) -> str:
    """A sentence without its full stop."""
    return f'{what} on the host "{host}", and this is "{runtime.files.host}"'


def require_here(runtime: Runtime, space: Space, fix: str, error: type[Exception] = ConflictError) -> None:
    if is_another(runtime, space.host):
        raise error(f"{where_it_is(runtime, f'the files of space {space.id} are', space.host)}. {fix}")


def as_seen_here(runtime: Runtime, space: Space) -> Space:
    """Another host's workspace may be at any path, so the paths in it are left relative."""
    if not is_another(runtime, space.host):
        return space

    def seen(path: Path) -> Path:
        return path.relative_to(runtime.files.workspace) if path.is_relative_to(runtime.files.workspace) else path

    checkouts = tuple(replace(each, path=seen(each.path), repo_path=seen(each.repo_path)) for each in space.checkouts)
    return replace(space, folder=seen(space.folder), checkouts=checkouts)


def locked_for_all_hosts(runtime: Runtime, name: str) -> AbstractAsyncContextManager[None]:
    """For what a lock on a file guards on one host."""
    if not runtime.is_shared:
        return nullcontext()
    from stepwell.store.locks import locked_in_database

    return locked_in_database(runtime.stores.database.connector, name)
