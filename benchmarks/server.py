"""Measures the real server on loopback, and prints Markdown. Start it with benchmarks/run --server."""

import argparse
import asyncio
import hashlib
import hmac
import json
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import psutil

from benchmarks.engine import verdict
from stepwell import PipelineDefinition, Workspace

DELIVERIES, SENDERS = 10_000, 32
SUSPENDED, SCHEDULES, IDLE_SECONDS = 10_000, 1000, 30
PLUGIN = """
import time
import stepwell

@stepwell.body("bench.now")
async def now(ctx):
    return time.time()

@stepwell.body("bench.wait")
async def wait(ctx):
    return stepwell.StepResult.suspend("never")
"""
BODY = json.dumps({"action": "opened", "text": "x" * 1000}).encode()


def template(name: str, trigger: object, body: str) -> PipelineDefinition:
    return PipelineDefinition.model_validate(
        {"id": name, "triggers": [trigger], "steps": [{"id": "a", "bodyKey": body}]}
    )


async def prepare(folder: Path, *, is_crowded: bool) -> str:
    """Gives the webhook's token."""
    async with Workspace(folder, environment={}) as workspace:
        await workspace.templates.apply(template("hook", "webhook", "bench.now"))
        if is_crowded:
            yearly = {"schedule": "@yearly"}
            await workspace.templates.apply(*(template(f"t{n}", yearly, "bench.now") for n in range(SCHEDULES)))
            waiting = template("waits", "manual", "bench.wait")
            for _ in range(SUSPENDED // 500):
                await asyncio.gather(*(workspace.run(waiting) for _ in range(500)))
        return (await workspace.triggers.all("hook"))[0].token or ""


@contextmanager
def server_on(folder: Path) -> Iterator[tuple[dict[str, Any], psutil.Process]]:
    """Serves a workspace, and gives what the server says of itself."""
    command = [str(Path(sys.executable).with_name("stepwell")), "serve", "--port", "0", "--json"]
    environment = {"PATH": os.defpath, "HOME": str(folder), "STEPWELL_WORKSPACE": str(folder)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout is not None
            yield json.loads(process.stdout.readline()), psutil.Process(process.pid)
        finally:
            process.terminate()


@contextmanager
def serving(scratch: Path, *, is_crowded: bool = False) -> Iterator[tuple["Sender", Path, psutil.Process]]:
    with tempfile.TemporaryDirectory(dir=scratch) as name:
        folder = Path(name)
        (folder / "bodies.py").write_text(PLUGIN)
        (folder / "stepwell.yaml").write_text("plugins: [bodies.py]")
        token = asyncio.run(prepare(folder, is_crowded=is_crowded))
        with server_on(folder) as (announced, process):
            port = int(announced["url"].rpartition(":")[2])
            yield Sender(port, token), folder / ".stepwell/stepwell.db", process


class Sender:
    """Speaks just enough HTTP, so that it takes little of the machine from the server."""

    def __init__(self, port: int, token: str) -> None:
        self._port = port
        signature = hmac.new(token.encode(), BODY, hashlib.sha256).hexdigest()
        self._head = f"POST /webhooks/{token} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(BODY)}\r\n"
        self._head += f"X-Hub-Signature-256: sha256={signature}\r\n"

    async def send(self, count: int, pause: float = 0) -> dict[str, float]:
        """On one connection. Gives each run's id, with when its delivery was sent."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        sent = {}
        for _ in range(count):
            await asyncio.sleep(pause)
            began = time.time()
            writer.write(f"{self._head}X-GitHub-Delivery: {os.urandom(16).hex()}\r\n\r\n".encode() + BODY)
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 202"), head
            length = int(head.partition(b"content-length: ")[2].partition(b"\r")[0])
            sent[json.loads(await reader.readexactly(length))["runId"]] = began
        writer.close()
        return sent

    async def send_together(self, count: int, connections: int) -> list[str]:
        each = await asyncio.gather(*(self.send(-(-count // connections)) for _ in range(connections)))
        return [run_id for sent in each for run_id in sent]


def first_step_times(database: Path) -> dict[str, float]:
    """Of the runs that completed, once none is left running."""
    with closing(sqlite3.connect(database)) as connection:
        deadline = time.monotonic() + 120
        unfinished = "SELECT 1 FROM runs WHERE parent_id IS NULL AND status IN ('pending', 'running')"
        while connection.execute(unfinished).fetchone() and time.monotonic() < deadline:
            time.sleep(0.05)
        query = "SELECT id, output FROM runs JOIN steps ON run_id = id WHERE runs.status = 'completed'"
        return {run_id: float(output) for run_id, output in connection.execute(query)}


def throughput(scratch: Path) -> tuple[float, float, int]:
    with serving(scratch) as (sender, database, _):
        began = time.time()
        accepted = asyncio.run(sender.send_together(DELIVERIES, SENDERS))
        took = time.time() - began
        done = first_step_times(database)
    return len(accepted) / took, len(done) / (max(done.values()) - began), len(set(accepted) - done.keys())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path, default=Path(".tools"), help="a folder on the disk to measure")
    scratch = parser.parse_args().scratch.absolute()
    scratch.mkdir(exist_ok=True)
    print("| Work | Measured | Target |\n|---|---|---|")

    accepted, finished, lost = zip(*(throughput(scratch) for _ in range(3)), strict=True)
    rate = statistics.median(accepted)
    measured = f"{rate:,.0f} accepted and {statistics.median(finished):,.0f} run a second, {sum(lost)} lost"
    met = verdict(rate >= 500 and not any(lost))
    print(f"| {DELIVERIES:,} deliveries of 1 KB on {SENDERS} connections | {measured} | 500, none lost: {met} |")

    with serving(scratch, is_crowded=True) as (sender, database, process):
        time.sleep(3)
        before = sum(process.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        share = (sum(process.cpu_times()[:2]) - before) / IDLE_SECONDS
        sent = asyncio.run(sender.send(100, pause=0.1))
        started = first_step_times(database)
    latency = statistics.median(started[run_id] - at for run_id, at in sent.items()) * 1000
    crowd = f"{SUSPENDED:,} suspended runs and {SCHEDULES:,} schedules"
    print(f"| Idle, with {crowd} | {share:.2%} of one core | under 1%: {verdict(share < 0.01)} |")
    print(f"| From a delivery to its first step, when idle | {latency:.1f} ms | under 50 ms: {verdict(latency < 50)} |")


if __name__ == "__main__":
    main()
