"""Runs the command line in a fork of a process that has done the imports, which take longer than most commands.

It is still a process of its own, with its own environment, folder, streams and signals.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache

_READ_AT_START_UP = ("PYTHON", "LC_", "LANG", "TZ")
_LIBRARIES = ("anthropic", "jsonschema", "openai.resources", "pydantic_ai.models.openai", "sqlalchemy.dialects.sqlite")
_BARE = {"LANG": "C.UTF-8"}
_ASKING = threading.Lock()


def can_start_warm(environment):
    return {name: value for name, value in environment.items() if name.startswith(_READ_AT_START_UP)} == _BARE


class WarmProcess:
    """As much of `subprocess.Popen` as the tests use, with no input, and both outputs piped as text."""

    def __init__(self, command, folder, environment):
        self.args, self.returncode = command, None
        (out, theirs_out), (err, theirs_err), (mine, theirs) = os.pipe(), os.pipe(), socket.socketpair()
        with _ASKING, theirs:
            socket.send_fds(_parent(), [b"."], [theirs.fileno(), theirs_out, theirs_err])
        os.close(theirs_out)
        os.close(theirs_err)
        self.stdout, self.stderr = (os.fdopen(end, encoding="utf-8") for end in (out, err))
        with mine:
            mine.sendall(json.dumps([command, str(folder), environment]).encode() + b"\n")
            self._news = mine.makefile("rb", buffering=0)
        self.pid = int(self._news.readline())
        self._readers, self._read = [], {}

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._news], [], [], timeout)[0]:
            with self._news:
                self.returncode = int(self._news.readline())
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def communicate(self, timeout=None):
        def read(stream):
            with stream:
                self._read[stream] = stream.read()

        if not self._readers:
            streams = [stream for stream in (self.stdout, self.stderr) if not stream.closed]
            self._readers = [threading.Thread(target=read, args=(stream,), daemon=True) for stream in streams]
            for reader in self._readers:
                reader.start()
        began = time.monotonic()
        for reader in self._readers:
            reader.join(timeout and max(0, began + timeout - time.monotonic()))
            if reader.is_alive():
                raise subprocess.TimeoutExpired(self.args, timeout)
        self.wait(timeout)
        return self._read.get(self.stdout), self._read.get(self.stderr)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def _parent():
    mine, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen([sys.executable, "-P", __file__], env=_BARE, stdin=theirs)
    atexit.register(process.wait)
    atexit.register(mine.close)
    return mine


def _serve():
    """Returns only in a fork, once that is set up as the command."""
    import stepwell

    for module in pkgutil.walk_packages(stepwell.__path__, "stepwell."):
        if not any(part in module.name for part in ("__main__", ".migrations")):
            importlib.import_module(module.name)
    for name in _LIBRARIES:
        importlib.import_module(name)
    gc.freeze()
    requests, waiting = socket.socket(fileno=os.dup(0)), {}
    # One thread does it all, since a fork takes no other along.
    wakeups, alarm = socket.socketpair()
    alarm.setblocking(False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(alarm.fileno())
    while True:
        if wakeups in select.select([requests, wakeups], [], [])[0]:
            wakeups.recv(4096)
            _report_ends(waiting)
            continue
        if not (ends := socket.recv_fds(requests, 1, 3)[1]):
            sys.exit()
        caller = socket.socket(fileno=ends[0])
        with caller.makefile("rb") as request:
            sys.argv, folder, environment = json.loads(request.readline())
        if not (pid := os.fork()):
            break
        caller.sendall(b"%d\n" % pid)
        waiting[pid] = caller
        os.close(ends[1])
        os.close(ends[2])
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for each in (requests, wakeups, alarm, caller, *waiting.values()):
        each.close()
    for number, end in enumerate([os.open(os.devnull, os.O_RDWR), *ends[1:]]):
        os.dup2(end, number)
        os.close(end)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)


def _report_ends(waiting):
    while waiting and (ended := os.waitpid(-1, os.WNOHANG))[0]:
        with waiting.pop(ended[0]) as caller, suppress(OSError):
            caller.sendall(b"%d\n" % os.waitstatus_to_exitcode(ended[1]))


if __name__ == "__main__":
    _serve()
    importlib.import_module("stepwell.cli.main").main()
