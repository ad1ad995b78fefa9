"""Measures the engine on PostgreSQL beside SQLite, and a move. Start it with benchmarks/run --postgres."""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.measuring import Bench
from tests.support.postgres import Postgres

MB = 1_000_000
WORK: list[tuple[str, str, int, Callable[[float], str]]] = [
    ("Chain of 1,000 steps", "chain", 1000, lambda seconds: f"{seconds:.2f} ms a step"),
    ("Fan-out of 10,000 items", "fan_out", 10_000, lambda seconds: f"{seconds:.1f} s"),
    ("200 runs of 5 steps at once", "many_runs", 200, lambda seconds: f"{1000 / seconds:,.0f} steps a second"),
]


def seconds_of(bench: Bench, server: Postgres | None, work: str, size: int) -> float:
    with bench.folder() as folder:
        if server is not None:
            (folder / "stepwell.yaml").write_text(f"database: {server.new_database()}")
        return bench.once(bench.command("stepwell", work, size), folder).seconds


def move(bench: Bench, server: Postgres, runs: int) -> None:
    def listing() -> str:
        return f"{bench.once(bench.command('stepwell', 'listing', 200), folder).seconds / 0.6:.1f} ms"

    with bench.folder() as folder:
        bench.once(bench.command("stepwell", "fill", runs), folder)
        before, url = listing(), server.new_database()
        size = (folder / ".stepwell/stepwell.db").stat().st_size
        # The bench takes what is printed for a number of seconds.
        command = f'exec "$0" migrate --to {url} > /dev/null'
        moved = bench.once(["sh", "-c", f"echo 0; {command}", str(Path(sys.executable).with_name("stepwell"))], folder)
        (folder / "stepwell.yaml").write_text(f"database: {url}")
        print(f"| Listing runs with {runs:,} stored | {before} | {listing()} |")
        cost = f"{moved.process_seconds:.0f} s, in {moved.peak_bytes / MB:.0f} MB of memory"
        print(f"| `migrate` of those, a {size / MB:.0f} MB file | | {cost} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path, default=Path(".tools"), help="a folder on the disk to measure")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--runs", type=int, default=100_000, help="how many runs to list and move")
    options = parser.parse_args()
    bench = Bench(Path(sys.executable), options.scratch.absolute(), options.repeats)
    print(f"{os.cpu_count()} cores, medians of {bench.repeats}\n\n| Work | SQLite | PostgreSQL |\n|---|---|---|")
    with Postgres(fsync=True) as server:
        for title, work, size, show in WORK:
            both = bench.medians(*(partial(seconds_of, bench, each, work, size) for each in (None, server)))
            print(f"| {title} | {' | '.join(map(show, both))} |", flush=True)
        move(bench, server, options.runs)


if __name__ == "__main__":
    main()
