"""Runs many seeds on all cores: python -m tests.simulation --seeds 100000"""

import argparse
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.simulation import scenario, workers

_BATCH = 250


def _run_batch(simulate, seeds):
    tally, failures = Counter(), []
    for seed in seeds:
        try:
            tally += simulate(seed)
        except Exception as error:
            failures.append((seed, traceback.format_exception_only(error)[0].strip()[:200]))
    return tally, failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000, help="how many seeds to run")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seed", type=int, help="run this seed alone, and show its plan and events if it fails")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    parser.add_argument("--workers", action="store_true", help="on the cluster's driver, with a model of Temporal")
    options = parser.parse_args()
    simulate = workers.simulate_on_workers if options.workers else scenario.simulate
    if options.seed is not None:
        print(dict(simulate(options.seed)))
        return 0
    seeds = range(options.first, options.first + options.seeds)
    total, failed, began = Counter(), 0, time.monotonic()
    batches = [seeds[n : n + _BATCH] for n in range(0, len(seeds), _BATCH)]
    with ProcessPoolExecutor(options.jobs) as pool:
        for tally, failures in pool.map(partial(_run_batch, simulate), batches):
            total += tally
            failed += len(failures)
            for seed, message in failures:
                print(f"--seed {seed}: {message}", flush=True)
    print(", ".join(f"{name}: {count:,}" for name, count in sorted(total.items())))
    print(f"{len(seeds):,} seeds in {time.monotonic() - began:.0f} s, of which {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
