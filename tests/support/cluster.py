"""A workspace on Temporal, with real worker processes."""

import json
import sys
import threading

from tests.support.cli import Cli, wait_until


class Worker:
    def __init__(self, cli, *arguments, env=None):
        self.process = cli.start("worker", "--json", *arguments, env=env)
        self.pid = self.process.pid
        self._said = []
        self._listener = threading.Thread(target=lambda: self._said.extend(self.process.stderr), daemon=True)
        self._listener.start()

    def ready(self):
        line = self.process.stdout.readline()
        assert "queues" in json.loads(line or "{}"), line + self.said
        self.host = json.loads(line)["host"]
        return self

    @property
    def said(self):
        return "".join(self._said)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(120) == 0, self.said

    def kill(self):
        self.process.kill()
        self.process.wait()
        self._listener.join(1)


class Cluster:
    """Each of its hosts is a folder with the same stepwell.yaml. Without a database, there is only the first."""

    def __init__(self, folder, temporal, database=None, settings="", **timeouts):
        self.temporal = temporal
        self.workers = []
        self.folder = folder
        self._hosts = {}
        self._files = {}
        keys = {"address": temporal.address, "heartbeatTimeout": "20s", **timeouts}
        self.write("stepwell.yaml", f"database: {database or ''}\ntemporal: {json.dumps(keys)}\n{settings}")
        self.cli = self.host("a")

    def write(self, name, text):
        self._files[name] = text
        for cli in self._hosts.values():
            cli.write(name, text)

    def host(self, name):
        if name not in self._hosts:
            for folder in (self.folder / name, self.folder / "home"):
                folder.mkdir(parents=True, exist_ok=True)
            self._hosts[name] = Cli(self.folder / name, self.folder / "home")
            # For steps to leave their marks in, whichever host they run on.
            self._hosts[name].environment["MARKS"] = str(self.folder)
            for file, text in self._files.items():
                self._hosts[name].write(file, text)
        return self._hosts[name]

    def work(self, *hosts, queues=(), env=None):
        """Starts a worker on each."""
        options = [f"--queue={queue}" for queue in queues]
        started = [Worker(self.host(name), *options, env=env) for name in hosts]
        self.workers += started
        return [worker.ready() for worker in started]

    def worker_of(self, pid):
        return next(worker for worker in self.workers if worker.pid == int(pid))

    def marks(self, name):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def wait_for_marks(self, name, count=1):
        return wait_until(lambda: len(found := self.marks(name)) >= count and found, f"{count} marks in {name}")

    def mark(self, name):
        (self.folder / name).touch()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for worker in self.workers:
            worker.kill()
            sys.stderr.write(worker.said)
        for cli in self._hosts.values():
            cli.close()
        assert failure or not any("Traceback" in worker.said for worker in self.workers)
