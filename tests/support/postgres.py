"""A real PostgreSQL server on a free loopback port."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path

import psutil
import pytest

from tests.support.cli import PATIENCE_SECONDS, REPOSITORY, wait_until

PROGRAMS = (REPOSITORY / (os.environ.get("STEPWELL_TOOLS") or ".tools") / "cluster/bin").resolve()
PASSWORD = "a-password-for-this-test"
IS_EVERYWHERE = os.environ.get("STEPWELL_TEST_DATABASE") == "postgresql"
"""Whether the workspace of every test is on PostgreSQL."""


class Postgres:
    """Runs within `with`. Its databases sort text as a dictionary does, as most in use do."""

    def __init__(self, *, fsync=False):
        if not (PROGRAMS / "postgres").exists():
            pytest.skip("needs PostgreSQL: run scripts/install-test-cluster")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "fsync": "on" if fsync else "off",
            "shared_buffers": "32MB",
            "dynamic_shared_memory_type": "mmap",
        }
        self._numbers = count(1)
        self._process = None

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="stepwell-postgres-"))
        self.log = self._folder / "log"
        # It refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(self._folder, user)
        self._options = {"user": user, "cwd": self._folder, "env": {"PATH": os.defpath, "PGDATA": "data", "TZ": "UTC"}}
        (self._folder / "password").write_text(PASSWORD)
        (self._folder / "password").chmod(0o644)
        options = "--no-sync --username=stepwell --auth=password --pwfile=password --encoding=UTF8 --locale=C"
        options += " --locale-provider=icu --icu-locale=en-US --set=scram_iterations=1 --wal-segsize=1"
        command = [PROGRAMS / "initdb", *options.split()]
        try:
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._options)
        except PermissionError:
            shutil.rmtree(self._folder)
            pytest.skip(
                f"needs PostgreSQL, whose user may not run the programs in {PROGRAMS}: "
                "set STEPWELL_TOOLS to a folder that every user can read, and run scripts/install-test-cluster"
            )
        self.start()
        return self

    def __exit__(self, *_):
        self._end(signal.SIGQUIT)
        shutil.rmtree(self._folder)

    def url(self, name):
        return f"postgresql://stepwell:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def connect(self, url):
        import psycopg

        return psycopg.connect(url, autocommit=True)

    def new_database(self, options=""):
        name = f"workspace_{next(self._numbers)}"
        with self.connect(self.url("postgres")) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    @contextmanager
    def lent_database(self):
        """A copy of one with Stepwell's tables, which is quicker than making them."""
        url = self.new_database(f"TEMPLATE {self._template} STRATEGY FILE_COPY")
        yield url
        self.start()
        with self.connect(self.url("postgres")) as connection:
            connection.execute(f"DROP DATABASE IF EXISTS {url.rpartition('/')[2]} WITH (FORCE)")

    @cached_property
    def _template(self):
        from stepwell.store.postgres import open_postgres

        open_postgres(url := self.new_database()).engine.dispose()
        return url.rpartition("/")[2]

    def start(self):
        """Returns once it takes connections. Does nothing if it is running."""
        if self._process is None:
            command = [PROGRAMS / "postgres", *(f"--{name}={value}" for name, value in self._settings.items())]
            with self.log.open("a") as log:
                self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._options)
            wait_until(self._is_ready, "PostgreSQL")

    def stop(self):
        """As an operator would: open transactions are rolled back."""
        self._end(signal.SIGINT)

    def kill(self):
        """As a crash would: no client is told, and the next start has to recover."""
        self._process.send_signal(signal.SIGSTOP)
        children = psutil.Process(self._process.pid).children()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        wait_until(lambda: all(child.status() == psutil.STATUS_ZOMBIE for child in children), "their end")
        self._end(signal.SIGKILL)

    def _end(self, number):
        if self._process is not None:
            self._process.send_signal(number)
            self._process.wait(PATIENCE_SECONDS)
            self._process = None

    def _is_ready(self):
        import psycopg

        assert self._process.poll() is None, self.log.read_text()
        with suppress(psycopg.OperationalError), self.connect(self.url("postgres")):
            return True
        return False
