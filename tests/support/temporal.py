"""A real Temporal server on a free loopback port."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.cli import wait_until
from tests.support.postgres import PROGRAMS


class Temporal:
    """Runs within `with`. With `is_durable`, it keeps its workflows in a file, and so over a restart."""

    def __init__(self, *, is_durable=False, options=()):
        if not (PROGRAMS / "temporal").exists():
            pytest.skip("needs Temporal: run scripts/install-test-cluster")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self._options = [*options, *(["--db-filename=temporal.db", "--sqlite-pragma=synchronous=off"] * is_durable)]
        self._process = None

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="stepwell-temporal-"))
        self._place = {"cwd": self._folder, "env": {"PATH": os.defpath, "HOME": str(self._folder)}}
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self._folder)

    def start(self):
        """Returns once it serves its namespace."""
        command = [PROGRAMS / "temporal", "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={self.port}"]
        log = self._folder / "log"
        with log.open("w") as file:
            self._process = subprocess.Popen([*command, *self._options], stdout=file, stderr=file, **self._place)

        def is_ready():
            assert self._process.poll() is None, log.read_text()
            return f":{self.port}\n" in log.read_text()

        wait_until(is_ready, "Temporal")

    def kill(self):
        self._process.kill()
        self._process.wait()

    def ask(self, *arguments):
        command = [PROGRAMS / "temporal", *arguments, f"--address={self.address}", "--output=json"]
        return json.loads(subprocess.run(command, check=True, capture_output=True, **self._place).stdout or "null")
