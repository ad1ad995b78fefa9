"""Shows runs as they go, as plain lines."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, Self

from stepwell import Progress, Status, StepRun
from stepwell.cli.output import elapsed, one_line, spend, tell
from stepwell.core.errors import counted

_MOST_WAITING_ITEMS = 5


class _Line(NamedTuple):
    status: Status
    text: str
    within: "list[_Line]"
    """The last lines of the step's child run, which go before it."""


class PlainProgress:
    """One line for each change of a step. Items, and the steps inside them, get one only when they go wrong."""

    def __init__(self, *, name_every_run: bool = False) -> None:
        self._name_every_run = name_every_run
        self._announced: set[str] = set()
        self._waits: Counter[str] = Counter()
        self._warned: set[str] = set()
        self._last: dict[str, tuple[Status, int]] = {}
        self._first_run: str | None = None
        self._held: list[_Line] = []
        self._ended: dict[str, _Line] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._release()

    def update(self, progress: Progress) -> None:
        """A commit tells of a group before its steps, so lines are held until all of that commit has come."""
        self._first_run = self._first_run or progress.root_run_id
        for status, text in self._lines_of_run(progress):
            self.print(status, text)
        caller = self._ended.get(self.path_of(progress, "").removesuffix("/"))
        for path, line in self._lines_of_steps(progress):
            if not self._held:
                asyncio.get_running_loop().call_soon(self._release)
            (caller.within if caller else self._held).append(line)
            if line.status.has_ended:
                self._ended[path] = line

    def print(self, status: Status | None, line: str) -> None:
        tell(line)

    def path_of(self, progress: Progress, step_id: str) -> str:
        """A run can bring in another, such as the one that it replaces."""
        is_named = self._name_every_run or progress.root_run_id != self._first_run
        return (f"{progress.root_run_id[:6]} " if is_named else "") + progress.prefix + step_id

    def _release(self) -> None:
        held, self._held, self._ended = self._held, [], {}
        self._print_all(held)

    def _print_all(self, lines: list[_Line]) -> None:
        for line in lines:
            self._print_all(line.within)
            self.print(line.status, line.text)

    def _lines_of_run(self, progress: Progress) -> Iterator[tuple[Status | None, str]]:
        run = progress.run
        if run.parent_run_id is None and run.id not in self._announced:
            self._announced.add(run.id)
            yield None, f"run {run.id} of {one_line(run.template_id)}"
        for warning in run.warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                yield Status.SUSPENDED, f"warning: {warning}"

    def _lines_of_steps(self, progress: Progress) -> Iterator[tuple[str, _Line]]:
        for step in progress.steps:
            path = self.path_of(progress, step.id)
            is_news = step.error is not None or not is_item(progress, step) or self._is_new_wait(path, step)
            # A loop's own entry changes with every round, which has a line already.
            if step.id in progress.loops and step.status is Status.RUNNING:
                continue
            if is_news and self._last.get(path) != (step.status, step.attempts):
                self._last[path] = (step.status, step.attempts)
                if line := _line(path, step, progress.item_counts.get(step.id), step.id in progress.loops):
                    yield path, _Line(step.status, line, [])

    def _is_new_wait(self, path: str, step: StepRun) -> bool:
        """A thousand items can all come to wait, so only the first few of a step are told of."""
        if step.status is not Status.SUSPENDED:
            return False
        self._waits[path.partition("[")[0]] += 1
        return self._waits[path.partition("[")[0]] <= _MOST_WAITING_ITEMS


def is_item(progress: Progress, step: StepRun) -> bool:
    """Or a step within one."""
    name, bracket, _ = step.id.partition("[")
    return progress.is_within_item or bool(bracket and name not in progress.loops)


def _line(path: str, step: StepRun, items: tuple[int, int] | None, is_loop: bool) -> str | None:
    if step.status is Status.PENDING and step.reason is None:
        return None
    will_retry = step.status is Status.PENDING and step.error is not None
    took = elapsed(step.started_at, step.finished_at)
    notes = [
        counted(items[1], "round" if is_loop else "item") if items else "",
        f"attempt {step.attempts} failed" if will_retry else f"attempt {step.attempts}" if step.attempts > 1 else "",
        f"route {step.route}" if step.route is not None else "",
        took and (f"{took} since the first" if step.attempts > 1 else took),
        spend(step.usage) if step.status.has_ended else "",
        step.reason or "",
    ]
    said = one_line(", ".join(filter(None, notes)), 200)
    error = f": {one_line(step.error, 200)}" if step.error else ""
    return f"  {step.status.value:<9}  {path}{f' ({said})' if said else ''}{error}"
