"""The layout of a workspace's `.stepwell/` folder."""

import zlib
from functools import partial
from pathlib import Path

from stepwell.adapters.step_logs import LogWriter, StepLogs
from stepwell.core.records import StepKey

DATA_FOLDER = ".stepwell"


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

    def create(self) -> None:
        # Outputs and logs are nobody else's business.
        self.data.mkdir(mode=0o700, exist_ok=True)
        ignore = self.data / ".gitignore"
        # A crash or a full disk can have left it empty.
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")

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

    def open_log(self, run_id: str, key: StepKey, attempt: int) -> StepLogs:
        log = LogWriter(partial(self.log_path, run_id, key), f"--- attempt {attempt} ---\n" if attempt > 1 else "")
        return StepLogs(log, partial(self.transcript_path, run_id, key))
