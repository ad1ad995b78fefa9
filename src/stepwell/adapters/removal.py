"""Removes folders that steps have worked in."""

import asyncio
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from stepwell.core.errors import StepwellError


def remove_tree(folder: Path) -> None:
    """Follows no link, and does nothing if there is no such folder."""
    if folder.is_symlink():
        folder.unlink()
        return
    # Tools such as Go leave folders read-only, which would stop the removal.
    unopened = [folder]
    while unopened:
        with suppress(OSError):
            (inner := unopened.pop()).chmod(stat.S_IRWXU)
            unopened += [path for path in inner.iterdir() if path.is_dir() and not path.is_symlink()]
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)


async def remove_folder(folder: Path) -> None:
    try:
        await asyncio.to_thread(remove_tree, folder)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.strerror else str(error)
        raise StepwellError(f"{folder} cannot be removed: {cause}. Remove it by hand, and try again.") from None
