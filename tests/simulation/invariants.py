"""What must hold after every transaction and at every call of a body, judged from the rows on disk."""

import json
from collections import Counter, namedtuple

from tests.simulation.plans import all_steps
from tests.simulation.reference import edges_by_step, runs_given

Run = namedtuple(
    "Run",
    "id parent_id parent_step_id parent_item template_id event_type status owner reason error "
    "outcome cost_micros signals_sent signals_read wake_at",
)
Step = namedtuple(
    "Step", "run_id step_id item status live route output attempts failures item_count retry_at suspension error"
)
Attempt = namedtuple("Attempt", "run_id step_id item number status cost_micros finished_at")

ENDED = ("completed", "failed", "cancelled", "skipped")


def _query(table, row):
    return f"SELECT {', '.join(row._fields)} FROM {table}"


_RUNS, _STEPS, _ATTEMPTS = _query("runs", Run), _query("steps", Step), _query("attempts", Attempt)


def stands(step):
    return step.live or step.status in ("completed", "skipped")


def _steps_by_id(template):
    steps = template["steps"]
    if "finally" in template:
        closing = {
            "id": "finally",
            "steps": template["finally"],
            "continueOnFail": False,
            "extras": {"idempotent": True},
        }
        steps = [*steps, closing]
    return {step["id"]: step for step in all_steps(steps)}


class Invariants:
    def __init__(self, world, plan):
        self.runs, self.steps, self.attempts = {}, {}, {}
        self.calls = {}
        """The bodies that are running now, with their processes."""
        self.reported_micros = 0
        self.is_spread = False
        """Whether a run's bodies are meant to run in several processes."""
        self._world = world
        self._definitions = {name: _steps_by_id(template) for name, template in plan.items()}
        every = (step for steps in self._definitions.values() for step in steps.values())
        self.listeners = sorted({step["id"] for step in every if isinstance(step.get("wait"), dict)})
        self._plan = plan
        self._edges = {}
        self._closings = Counter()
        self._may_start_again = {}
        """For each non-idempotent step that has started: how its last call ended."""

    def definition(self, unit):
        return self._definitions[self.runs[unit[0]].template_id][unit[1]]

    def callers(self, unit):
        """The definitions of a step and of the steps that called its run."""
        run = self.runs[unit[0]]
        above = self.callers((run.parent_id, run.parent_step_id)) if run.parent_id else []
        return [self.definition(unit), *above]

    def _template(self, run):
        """Or the group that stands for one."""
        caller = self.definition((run.parent_id, run.parent_step_id)) if run.parent_id else {}
        return caller if "steps" in caller else self._plan[run.template_id]

    def after_commit(self):
        sql = self._world.sql
        before = self.runs, self.steps, self.attempts
        self.runs = {row[0]: Run._make(row) for row in sql.execute(_RUNS)}
        self.steps = {row[:3]: Step._make(row) for row in sql.execute(_STEPS)}
        self.attempts = {row[:4]: Attempt._make(row) for row in sql.execute(_ATTEMPTS)}
        self._check_runs(before[0])
        self._check_steps(before[1])
        for key, old in before[2].items():
            assert old.finished_at is None or self.attempts[key] == old, f"an ended attempt changed: {old}"
        self._check_costs()
        if self.listeners:
            self._check_listeners()

    def _check_listeners(self):
        sql = self._world.sql
        listening = set(sql.execute("SELECT run_id, step_id, item FROM event_waits"))
        assert all(self.steps[unit].status not in ENDED for unit in listening), "an ended step still listens"
        woken = {row[:2]: json.loads(row[2]) for row in sql.execute("SELECT run_id, event, payload FROM signals")}
        published = [(at, json.loads(text)) for at, text in sql.execute("SELECT published_at, payload FROM events")]
        taken = Counter()
        for *unit, started_at in sql.execute("SELECT run_id, step_id, item, started_at FROM steps WHERE attempts"):
            step = self.steps[unit := tuple(unit)]
            if not isinstance(self.definition(unit).get("wait"), dict):
                continue
            event = woken.get((step.run_id, f"stepwell:wait/{step.step_id}" + f"[{step.item}]" * (step.item >= 0)))
            is_looped = any("repeat" in each for each in self.callers(unit))
            if step.status == "completed":
                assert event["payload"]["pr_id"] == step.step_id, f"{unit} took another's event"
                taken[self._place_in_every_round(unit), event["id"]] += is_looped
            elif step.status == "suspended" and event is None:
                assert unit in listening, f"no event can reach {unit}"
                missed = [at for at, payload in published if at >= started_at and payload["pr_id"] == step.step_id]
                assert is_looped or not missed, f"{unit} missed its event"
        assert max(taken.values(), default=0) <= 1, "one event served two rounds"

    def _place_in_every_round(self, unit):
        run = self.runs[unit[0]]
        above = run.parent_id and self._place_in_every_round((run.parent_id, run.parent_step_id, run.parent_item))
        return above, unit[1], None if "repeat" in self.definition(unit) else unit[2]

    def _check_runs(self, before):
        for run in self.runs.values():
            old = before.get(run.id)
            if run == old:
                continue
            self._world.note(run.id, run.status, run.owner, run.error or run.reason or "")
            assert old is None or old.status != "completed" or run.status == "completed", f"{run.id} was reopened"
            assert run.status != "suspended" or run.reason, f"{run.id} is suspended without a reason"
            assert run.status != "failed" or run.error, f"{run.id} failed without an error"
            if run.status in ENDED:
                self._check_ended(run)
                if "finally" in self._template(run) and (old is None or old.status not in ENDED):
                    self._check_was_closed(run)
            elif old and old.status in ENDED and run.parent_id is None:
                self._may_start_again.clear()
            elif old and old.owner and run.owner is None:
                assert run.signals_read >= old.signals_sent, f"{run.id} was let go with a signal unread"
                self._check_wake_time(run)

    def _check_wake_time(self, root):
        """A server takes a run up at its `wake_at`, so that must come no later than any work does."""
        now = self._world.clock.now()
        times = [json.loads(step.suspension)["until"] for step in self.steps.values() if step.status == "suspended"]
        for time in filter(None, [*times, root.status == "running" and now]):
            assert root.wake_at is not None, f"{root.id} was let go with work ahead, and no time to wake"
            assert root.wake_at <= max(time, now), f"{root.id} would be woken late"

    def _check_ended(self, run):
        assert not any(unit[0] == run.id and p.is_up for unit, p in self.calls.items()), (
            f"{run.id} ended before its bodies"
        )
        assert all(s.status in ENDED for s in self.steps.values() if s.run_id == run.id), f"{run.id} left a step open"
        assert all(a.finished_at for a in self.attempts.values() if a.run_id == run.id), (
            f"{run.id} left an attempt open"
        )
        assert all(r.status in ENDED for r in self.runs.values() if r.parent_id == run.id), (
            f"{run.id} left a child open"
        )

    def _check_was_closed(self, run):
        """Each ending has a `finally` of its own."""
        closing = self.steps.get((run.id, "finally", -1))
        assert closing is not None, f"{run.id} ended without its finally"
        assert closing.attempts > self._closings[run.id], f"{run.id} ended again, and its finally did not run again"
        self._closings[run.id] = closing.attempts

    def check_closing(self, unit, told_status):
        run = self.runs[unit[0]]
        if run.parent_step_id == "finally":
            others = [s for s in self.steps.values() if s.run_id == run.parent_id and s.step_id != "finally"]
            assert all(s.status in ENDED for s in others), f"{unit} started before the other steps had ended"
            assert told_status == self.runs[run.parent_id].outcome is not None, f"{unit} was told {told_status}"

    def _check_steps(self, before):
        assert before.keys() <= self.steps.keys(), "a step's row is gone"
        for unit, step in self.steps.items():
            old = before.get(unit)
            if step == old:
                continue
            self._world.note(*unit, step.status, step.error or "")
            is_final = old is not None and stands(old) and step.step_id != "finally"
            assert not is_final, f"a stored result changed from {old} to {step}"
            failed = sum(self.attempts[*unit, n + 1].status == "failed" for n in range(step.attempts))
            most = self.definition(unit).get("retryPolicy", {}).get("maxAttempts", 1)
            assert step.failures <= min(failed, most), f"{unit} was charged {step.failures} failures"
            if old and old.status == "pending" and old.retry_at and step.attempts > old.attempts:
                assert self._world.clock.now() >= old.retry_at, f"{unit} did not wait before its retry"
            if old and old.status == "suspended" and step.status != "suspended":
                self._check_waking(unit, json.loads(old.suspension), step)

    def _check_waking(self, unit, suspension, step):
        deadline = suspension["since"] + self._world.settings.suspension_limit_ms
        query = "SELECT sent_at FROM signals WHERE run_id = ? AND event = ?"
        answers = [row[0] for event in suspension["events"] for row in self._world.sql.execute(query, (unit[0], event))]
        due = min([*answers, suspension["until"] or float("inf")])
        is_exempt = self.definition(unit)["extras"]["awaitApproval"]
        if suspension["is_hold"]:
            assert "suspendedStepTimeout" not in (step.error or ""), f"{unit} was only held, and yet timed out"
        elif "suspendedStepTimeout" in (step.error or ""):
            assert not is_exempt, f"{unit} awaits approval, and yet timed out"
            assert self._world.clock.now() >= deadline, f"{unit} timed out early"
            assert due > deadline, f"{unit} was answered in time, and yet timed out"
            assert not step.live, f"{unit} outlived the backstop"
        elif step.status == "running":
            assert due <= self._world.clock.now(), f"{unit} woke for nothing"
            assert is_exempt or due <= deadline, f"{unit} took a late answer"

    def _check_costs(self):
        by_run, by_step = Counter(), Counter()
        for attempt in self.attempts.values():
            if attempt.cost_micros:
                by_run[attempt.run_id] += attempt.cost_micros
                by_step[attempt[:3]] += attempt.cost_micros
        of_children = Counter()
        for run in self.runs.values():
            assert run.cost_micros == by_run[run.id], f"{run.id} does not cost the sum of its attempts"
            if run.parent_id is None:
                assert run.cost_micros <= self.reported_micros, f"{run.id} costs more than was reported"
            else:
                of_children[run.parent_id, run.parent_step_id, run.parent_item] += run.cost_micros
        for unit, cost in of_children.items():
            assert by_step[unit] == cost, f"{unit} does not cost what its child did"
        (spent,) = self._world.sql.execute("SELECT total(cost_micros) FROM spend").fetchone()
        assert spent == sum(run.cost_micros for run in self.runs.values() if not run.parent_id), "the report is off"

    # Bodies

    def body_starts(self, unit, attempt, process, is_woken):
        self._world.note(process.owner, "calls", *unit)
        stored = self.attempts.get((*unit, attempt))
        assert getattr(stored, "status", None) == "running", f"{unit} started before that was on disk"
        assert not stands(self.steps[unit]), f"{unit} had finished, and ran again"
        self._check_edges(unit)
        if "repeat" in self.definition(unit) and unit[2]:
            assert stands(self.steps[*unit[:2], unit[2] - 1]), f"{unit} started before the round before it had ended"
        self.calls = {other: owner for other, owner in self.calls.items() if owner.is_up}
        assert unit not in self.calls, f"{unit} runs twice at once"
        self.calls[unit] = process
        here = sum(owner is process for owner in self.calls.values())
        assert self.is_spread or here == len(self.calls), "two processes run bodies of one run"
        assert here <= self._world.settings.max_concurrent_steps, "too many bodies at once"
        siblings = sum(other[:2] == unit[:2] for other in self.calls)
        assert siblings <= self.definition(unit).get("concurrency", 1), f"too many items of {unit[1]} at once"
        callers = self.callers(unit)
        if not all(step["extras"]["idempotent"] for step in callers):
            last = self._may_start_again.get(unit)
            is_retried_by_policy = last == "failed" and any("retryPolicy" in step for step in callers)
            is_allowed = last is None or is_retried_by_policy or (last == "suspended" and is_woken)
            assert is_allowed, f"{unit} is not idempotent, and started again after: {last}"
            self._may_start_again[unit] = "started"

    def body_ends(self, unit, process, how):
        if process.is_up:
            del self.calls[unit]
            if unit in self._may_start_again:
                self._may_start_again[unit] = how

    def _check_edges(self, unit):
        run = self.runs[unit[0]]
        if run.id not in self._edges:
            self._edges[run.id] = edges_by_step(self._template(run), run.event_type)
        edges = self._edges[run.id][unit[1]]
        sources = {source: self.steps.get((run.id, source, -1)) for source, _ in edges}
        assert all(row and stands(row) for row in sources.values()), f"{unit} started before its edges had settled"
        live = {source: bool(row.live) for source, row in sources.items()}
        routes = {source: row.route for source, row in sources.items()}
        assert runs_given(self.definition(unit), edges, live, routes), f"{unit} ran on dead edges"
