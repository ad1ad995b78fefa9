"""For `stepwell migrate`: puts what a workspace on SQLite keeps in files on record in a shared database."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import get_args

from sqlalchemy import Connection

from stepwell.adapters.files import WorkspaceFiles
from stepwell.adapters.step_logs import LogFile, log_size
from stepwell.core.errors import StepwellError
from stepwell.core.limits import MIB
from stepwell.domain.logs import Addition, LogKind, LogName
from stepwell.store.log_writing import append
from stepwell.store.settling import settle_all, step_keys

_BATCH_BYTES = 4 * MIB
_BATCH_LOGS = 500


def copy_files_into(connection: Connection, files: WorkspaceFiles) -> int:
    """Within the caller's transaction on the target, once the rows are there. It blocks, and changes no file.

    Stores the logs and transcripts, and makes this host the home of the run folders and the spaces. Gives the number of
    logs and transcripts.
    """
    copied, batch, size, numbers = 0, [], 0, count(-1, -1)  # A running process numbers its batches from 0 up.
    with _reading():
        settle_all(connection, files.host, [folder.name for folder in files.run_dirs.glob("*")])
        for name in _possible_logs(connection, files):
            for number, addition in enumerate(_additions(files, name)):
                batch.append(addition)
                copied, size = copied + (not number), size + len(addition.data)
                if size >= _BATCH_BYTES or len(batch) == _BATCH_LOGS:
                    append(connection, next(numbers), batch)
                    batch, size = [], 0
    append(connection, next(numbers), batch)
    return copied


def _possible_logs(connection: Connection, files: WorkspaceFiles) -> Iterator[LogName]:
    """A file's name cannot be turned back into its step's, so the steps are gone through."""
    for folder in sorted(files.logs.glob("*")):
        if folder.name.isascii() and folder.name.isalnum():
            for key in step_keys(connection, folder.name):
                yield from (LogName(folder.name, key, kind) for kind in get_args(LogKind))


def _additions(files: WorkspaceFiles, name: LogName) -> Iterator[Addition]:
    """The headings are in the file already, so all of it passes for one attempt's."""
    path = files.path_of(name)
    if not path.exists():
        return
    log, offset = LogFile(path, log_size(path)), 0
    while offset < log.size:
        start = log.gap.stop if offset in log.gap else offset
        data, following = log.read(start)
        if not data:
            return
        yield Addition(name, 0, data, skipped=start - offset)
        offset = following


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StepwellError(f"{error.filename}: cannot be read: {error.strerror}. Mend that, and try again.") from None
