"""Measures the web page in Chromium, and prints Markdown. Start it with benchmarks/run --page."""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

import stepwell
from benchmarks.engine import MB, verdict
from benchmarks.server import server_on
from stepwell import PipelineDefinition, Status, StepContext, StepResult, Workspace
from tests.support.browser import chromium_path, launch

LIMIT_SECONDS = 2
RANKS, BREADTH = 25, 20
ITEMS, FAILING_ITEM = 10_000, 9876
LOG_BYTES, LINE_BYTES = 30 * MB, 100
RUNS, TEMPLATES, OLD_FAILURES = 100_000, 20, 100

SEE = """async ([selector, text, count]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const isInView = (box) => box.width > 0 && box.bottom > 0 && box.top < innerHeight;
  while (performance.now() < 30000) {
    const found = [...document.querySelectorAll(selector)].filter((each) => each.textContent.includes(text));
    const box = found.length >= count && found.map((each) => each.getBoundingClientRect()).find(isInView);
    await frame();
    if (!box) continue;
    // The frame that holds it has been painted once the next one begins.
    await frame();
    return {x: box.x + box.width / 2, y: box.y + box.height / 2, at: performance.now()};
  }
  throw new Error(`never saw ${count} of ${selector} with "${text}"`);
}"""


@stepwell.body("bench.check")
async def check(ctx: StepContext) -> StepResult:
    return StepResult.failed("it is broken") if ctx.item == "broken" else StepResult.ok("it is sound")


def template(name: str, *steps: dict[str, Any]) -> PipelineDefinition:
    return PipelineDefinition.model_validate({"id": name, "inputs": [{"key": "xs", "type": "json"}], "steps": steps})


def web_of_steps() -> list[dict[str, Any]]:
    """Each step follows two of the rank before it, so that edges cross."""
    return [
        {
            "id": f"s{rank}_{place}",
            "after": [f"s{rank - 1}_{each % BREADTH}" for each in (place, place + 7) if rank],
            "set": f"made by s{rank}_{place}",
        }
        for rank in range(RANKS)
        for place in range(BREADTH)
    ]


async def prepare(folder: Path) -> dict[str, str]:
    """Gives the ids of the large runs. They are the newest, and the failures of "job0" are the oldest."""
    lines = (f"line {n} of the build ".ljust(LINE_BYTES - 1, ".") for n in range(LOG_BYTES // LINE_BYTES))
    (folder / "build.txt").write_text("\n".join(lines) + "\n")
    each = {"id": "each", "forEach": "xs", "concurrency": 32, "bodyKey": "bench.check"}
    async with Workspace(folder, environment={"PATH": os.defpath}) as workspace:
        workspace.bodies.register(check)
        await asyncio.gather(*(workspace.run(template("job0", each), {"xs": ["broken"]}) for _ in range(OLD_FAILURES)))
        jobs = [template(f"job{n}", {"id": "a", "set": 1}) for n in range(TEMPLATES)]
        await workspace.templates.apply(*jobs)
        for _ in range(RUNS // 500):
            await asyncio.gather(*(workspace.run(jobs[n % TEMPLATES].id) for n in range(500)))
        items = ["broken" if n == FAILING_ITEM else f"src/file{n}.py" for n in range(ITEMS)]
        runs = [
            await workspace.run(template("graph", *web_of_steps())),
            await workspace.run(template("items", each | {"continueOnFail": True}), {"xs": items}),
            await workspace.run(template("log", {"id": "build", "script": "cat build.txt >&2"})),
        ]
    assert all(run.status is Status.COMPLETED for run in runs), [run.error for run in runs]
    return {run.template_id: run.id for run in runs}


class Person:
    """Uses the real mouse and keyboard. Times are by the page's clock, which starts with the navigation."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self.seconds_to_sights: list[float] = []

    def see(self, selector: str, text: str = "", count: int = 1) -> tuple[float, float]:
        sight = self._page.evaluate(SEE, [selector, text, count])
        self.seconds_to_sights.append(sight["at"] / 1000)
        return sight["x"], sight["y"]

    def click(self, selector: str, text: str = "") -> None:
        self._page.mouse.click(*self.see(selector, text))

    def enter(self, label: str, text: str) -> None:
        self.click(f'input[aria-label="{label}"]')
        self._page.keyboard.insert_text(text)
        self._page.keyboard.press("Enter")


def find_a_step(person: Person) -> None:
    person.see("[data-step]", "Completed")
    person.enter("Find a step", "s23_17")
    person.see('[data-step="s23_17"] > [aria-pressed=true]')
    person.see("[aria-label=Output]", "made by s23_17")


def fit_the_graph(person: Person) -> None:
    person.see("[data-step]", "Completed")
    person.click('[aria-label="Fit the graph"]')
    person.see("[data-step]", count=RANKS * BREADTH)


def find_the_failed_item(person: Person) -> None:
    person.see('[aria-label="List of items"] li', "src/file0.py")
    person.click('[aria-label="Filter by status"] button', "Failed")
    person.see('[aria-label="List of items"] li', f"[{FAILING_ITEM}] broken")


def search_the_log(person: Person) -> None:
    lines = LOG_BYTES // LINE_BYTES
    person.see("[role=log] pre", f"line {lines - 1} of")
    person.enter("Find in the log", f"line {lines // 2} of")
    person.see("[role=log] mark[aria-current]", f"line {lines // 2} of")


def filter_the_runs(person: Person) -> None:
    person.see("tbody tr", "Completed", count=50)
    person.click("[aria-label=Status] button", "Failed")
    person.see("tbody tr", "it is broken", count=50)


def widen_the_filter(person: Person) -> None:
    person.see("tbody tr", "it is broken", count=50)
    person.click("[aria-label=Status] button", "Completed")
    person.see("tbody tr", "Completed", count=50)


JOURNEYS: list[tuple[str, str, Callable[[Person], None]]] = [
    ("A 500-step graph: find a step, and see its output", "/runs/{graph}", find_a_step),
    ("The same: fit all of it into the window", "/runs/{graph}", fit_the_graph),
    ("A 10,000-item step: filter for the item that failed", "/runs/{items}?step=each", find_the_failed_item),
    ("A 30 MB log: search it, and see the match", "/runs/{log}?step=build&detail=log@build", search_the_log),
    ("100,000 runs: filter for failures, which are the oldest", "/runs", filter_the_runs),
    (
        "The same, by status, template and time: add a status",
        "/runs?status=failed&template=job0&time=day",
        widen_the_filter,
    ),
]


@dataclass(frozen=True)
class Load:
    drawn: float
    answered: float
    cpu: float


def cpu_by_process() -> dict[int, float]:
    """Of the server, Chromium and Playwright."""
    spent = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            spent[process.pid] = sum(process.cpu_times()[:2])
    return spent


def cpu_since(before: dict[int, float]) -> float:
    return sum(spent - before.get(pid, 0) for pid, spent in cpu_by_process().items())


def let_the_window_open() -> None:
    """Chromium goes on drawing a new window for a second or so, which is not the page's work."""
    for _ in range(25):
        before = cpu_by_process()
        time.sleep(0.2)
        if cpu_since(before) < 0.02:
            return


def load(browser: Browser, announced: dict[str, Any], path: str, journey: Callable[[Person], None]) -> Load:
    """A new context has an empty cache, and a process of its own."""
    token = Path(announced["workspaces"][0]["tokenFile"]).read_text().strip()
    with closing(browser.new_context(base_url=announced["url"], viewport={"width": 1440, "height": 900})) as context:
        assert context.request.post("/login", headers={"Authorization": f"Bearer {token}"}).ok
        page = context.new_page()
        let_the_window_open()
        person, before = Person(page), cpu_by_process()
        page.goto(path, wait_until="commit")
        journey(person)
        return Load(person.seconds_to_sights[0], person.seconds_to_sights[-1], cpu_since(before))


def measure(folder: Path, run_ids: dict[str, str], repeats: int, limit: float) -> bool:
    """Tells whether every load was within the limit."""
    with server_on(folder) as (announced, _), sync_playwright() as playwright, closing(launch(playwright)) as browser:
        print(f"{os.cpu_count()} cores, Chromium {browser.version}, {repeats} loads of each\n", flush=True)
        rounds = [
            [load(browser, announced, path.format(**run_ids), journey) for _, path, journey in JOURNEYS]
            for _ in range(repeats)
        ]
    print("| Work | Drawn | Answered | At worst | CPU time | Target |\n|---|---|---|---|---|---|")
    for (title, _, _), loads in zip(JOURNEYS, zip(*rounds, strict=True), strict=True):
        drawn = statistics.median(each.drawn for each in loads)
        answered = statistics.median(each.answered for each in loads)
        worst, cpu = max(each.answered for each in loads), statistics.median(each.cpu for each in loads)
        figures = " | ".join(f"{seconds:.2f} s" for seconds in (drawn, answered, worst, cpu))
        print(f"| {title} | {figures} | {limit:g} s at worst: {verdict(worst <= limit)} |")
    return all(each.answered <= limit for loads in rounds for each in loads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scratch", type=Path, default=Path(".tools"), help="a folder on the disk to measure")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--limit", type=float, default=LIMIT_SECONDS, help="seconds; a slower load gives exit code 1")
    options = parser.parse_args()
    if chromium_path() is None:
        sys.exit("This needs Chromium. Install it with scripts/install-test-browser")
    options.scratch.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.scratch.absolute()) as name:
        run_ids = asyncio.run(prepare(Path(name)))
        sys.exit(0 if measure(Path(name), run_ids, options.repeats, options.limit) else 1)


if __name__ == "__main__":
    main()
