"""Runs the real `stepwell` command in a workspace of its own."""

import json
import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.isolation import without_coding_agents
from tests.support.warm_start import WarmProcess, can_start_warm

REPOSITORY = Path(__file__).parents[2]
STEPWELL = Path(sys.executable).with_name("stepwell")
PATIENCE_SECONDS = 120


def clean_environment(home):
    """Nothing of the developer's own: no key, no settings, no coding agent on PATH."""
    path = without_coding_agents(os.pathsep.join([str(STEPWELL.parent), os.defpath]))
    return {"PATH": path, "HOME": str(home), "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}


def wait_until(condition, what="the condition"):
    """Polls for a state of another process, and gives the condition's value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


@dataclass
class Result:
    exit: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def steps(self):
        return {step["id"]: step for step in self.json["steps"]}


def _checked(result, expect):
    assert "Traceback (most recent" not in result.stderr, result.stderr
    assert expect in (None, result.exit), f"exit {result.exit}, not {expect}:\n{result.output[-3000:]}"
    return result


class Cli:
    def __init__(self, folder, home):
        self.folder = folder
        self.environment = clean_environment(home)
        self._started = []

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).removeprefix("\n"), encoding="utf-8")
        return path

    def read(self, name):
        path = self.folder / name
        return path.read_text(encoding="utf-8") if path.exists() else None

    def __call__(self, *arguments, expect=0, **options):
        """Runs a command to its end, and checks its exit status unless `expect` is None."""
        return self.finish(self.start(*arguments, **options), expect=expect)

    def run(self, template, *arguments, **options):
        """Saves a template as t.yaml, and runs it with --json."""
        self.write("t.yaml", template)
        return self("run", "t.yaml", "--json", *arguments, **options)

    def start(self, *arguments, env=None, cwd=None, **options):
        """With any option of `Popen`, it is the installed program, started cold."""
        command, folder, environment = [str(STEPWELL), *map(str, arguments)], cwd or self.folder, self._environment(env)
        if not options and can_start_warm(environment):
            process = WarmProcess(command, folder, environment)
        else:
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = subprocess.Popen(command, cwd=folder, env=environment, encoding="utf-8", **streams | options)
        self._started.append(process)
        return process

    def finish(self, process, expect=0):
        stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
        return _checked(Result(process.returncode, stdout or "", stderr or ""), expect)

    def _environment(self, more):
        variables = {"STEPWELL_WORKSPACE": self.folder, **self.environment, **(more or {})}
        return {name: os.fsdecode(value) for name, value in variables.items()}

    def wait_for_file(self, name):
        return wait_until(lambda: (self.folder / name).exists(), name)

    def close(self):
        for process in self._started:
            # Twice, so that it also stops steps that are not idempotent.
            for _ in range(2):
                if process.poll() is None:
                    process.terminate()
                    try:
                        process.wait(timeout=5)
                    except subprocess.TimeoutExpired:
                        continue
            process.kill()
            process.wait()
