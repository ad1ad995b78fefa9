"""The layout of a workspace's `.stepwell/` folder."""

import os
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from stepwell.adapters.step_logs import LogWriter, StepLogs
from stepwell.core.errors import StoreError
from stepwell.core.records import StepKey
from stepwell.domain.logs import LogName, heading_of
from stepwell.engine.ports import StepLog

DATA_FOLDER = ".stepwell"
_HOST_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")


class WorkspaceFiles:
    def __init__(self, workspace: Path) -> None:
        self.workspace = workspace
        self.data = workspace / DATA_FOLDER
        self.database = self.data / "stepwell.db"
        self.owners = self.data / "owners"
        self.logs = self.data / "logs"
        self.run_dirs = self.data / "runs"
        self.clones = self.data / "repos"
        self.spaces = self.data / "spaces"
        self.outbox = self.data / "outbox"
        self.open_shared_log: Callable[[str, StepKey, int], StepLog] | None = None
        """Set where logs are kept in the database."""

    def create(self) -> None:
        # Outputs and logs are nobody else's business.
        self.data.mkdir(mode=0o700, exist_ok=True)
        ignore = self.data / ".gitignore"
        # A crash or a full disk can have left it empty.
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")

    @cached_property
    def host(self) -> str:
        """Names this folder among those that share a database. It is safe in the name of a task queue."""
        path = self.data / "host"
        try:
            if not path.exists():
                self.create()
                write_once(path, f"{_machine_name()}-{os.urandom(4).hex()}\n")
            name = path.read_text(errors="replace").strip()
        except OSError as error:
            raise StoreError(f"{path}: cannot be used: {error.strerror}. Make its folder writable.") from None
        if not _HOST_NAME.fullmatch(name):
            fix = "Put the old name back, or delete the file to make this folder a new host."
            raise StoreError(f"{path}: this is no host's name, which has only letters, digits and . _ - in it. {fix}")
        return name

    def run_dir(self, run_id: str) -> Path:
        folder = self.run_dirs / run_id
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def log_path(self, run_id: str, key: StepKey) -> Path:
        # The checksum keeps apart ids that are cut short, or that differ only in case.
        name = f"{key[0][:48]}-{zlib.crc32(key[0].encode()):08x}"
        return self.logs / run_id / (f"{name}.log" if key[1] is None else f"{name}-{key[1]}.log")

    def transcript_path(self, run_id: str, key: StepKey) -> Path:
        return self.log_path(run_id, key).with_suffix(".transcript.jsonl")

    def path_of(self, name: LogName) -> Path:
        return (self.log_path if name.kind == "log" else self.transcript_path)(name.run_id, name.key)

    def open_log(self, run_id: str, key: StepKey, attempt: int) -> StepLog:
        if self.open_shared_log is not None:
            return self.open_shared_log(run_id, key, attempt)
        log = LogWriter(partial(self.log_path, run_id, key), heading_of("log", attempt))
        return StepLogs(log, partial(self.transcript_path, run_id, key))


def _machine_name() -> str:
    return re.sub(r"[^a-z0-9]+", "-", os.uname().nodename.lower().partition(".")[0])[:40].strip("-") or "host"


def write_once(path: Path, text: str, mode: int = 0o666) -> None:
    """The file is whole or absent, and of several processes the first one's stands."""
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "x", opener=partial(os.open, mode=mode)) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileExistsError):
            path.hardlink_to(draft)
    finally:
        draft.unlink(missing_ok=True)
