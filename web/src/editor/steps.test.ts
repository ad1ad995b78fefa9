import { expect, test } from "vitest";

import { placedProblems, placedSteps } from "./locating";
import { renameStep } from "./renaming";
import { addStep, connect, disconnect, removeStep, routedBy, stepNamed } from "./steps";
import { read } from "./yaml/reading";
import { rewrite } from "./yaml/rewrite";

const TEXT = `steps:
  - id: a # first
    if: x

  # About b.
  - id: b
    after: a.true
    set: 1

  - id: c
    kind: join
    after: [b, a.false]
`;

const renamed = (text: string, name: string, id: string) => rewrite(text, (keys) => renameStep(keys, name, id));

test("a step is added after the one that it follows, with an id of its own and the same spacing", () => {
  const added = rewrite(TEXT, (keys) => addStep(keys, { id: "b", keys: { script: "ls" } }, "a").template);
  expect(added).toBe(TEXT.replace("  # About", "  - id: b2\n    after: a.true\n    script: ls\n\n  # About"));
});

test.each(["", "steps:\n", "steps: []\n", "steps: ~"])("the first step is added to %j", (text) => {
  const added = rewrite(text, (keys) => addStep(keys, { id: "a", keys: { set: 1 } }, null).template);
  expect(added).toBe("steps:\n  - id: a\n    set: 1\n");
});

test("a step goes with the edges that name it", () => {
  const expected = "steps:\n\n  # About b.\n  - id: b\n    set: 1\n\n  - id: c\n    kind: join\n    after: [b]\n";
  expect(rewrite(TEXT, (keys) => removeStep(keys, "a"))).toBe(expected);
});

test("what waited for a removed step alone waits for what that step did", () => {
  const text = (...steps: string[]) => `steps: [{id: a}, ${steps.join(", ")}]`;
  const before = text("{id: b, after: a.x}", "{id: c, after: [b.y, b.z]}", "{id: d, after: [b, c]}");
  const after = text("{id: c, after: [a.x]}", "{id: d, after: [c]}");
  expect(rewrite(before, (keys) => removeStep(keys, "b"))).toBe(after);
  expect(rewrite("steps: []\nfinally: [{id: z}]\n", (keys) => removeStep(keys, "finally/z"))).toBe("steps: []\n");
});

test("the steps that a removal would free of a route are known, a gate's plain edge included", () => {
  const steps = [
    { id: "v" },
    { id: "ok", after: "v", bodyKey: "human.gate" },
    { id: "ship", after: "ok" },
    { id: "rollback", after: ["v", "ok.rejected"] },
    { id: "big", after: "ship", if: "x" },
    { id: "tell", after: "big.true" },
    { id: "log", after: "big" },
  ];
  const routed = (name: string) => routedBy({ steps }, stepNamed({ steps }, name)).map((each) => each.id);
  expect(["ok", "big", "v", "ship"].map(routed)).toEqual([["ship", "rollback"], ["tell"], [], []]);
});

test("a step takes the free route of an if, and goes into a group that is empty", () => {
  const entry = { id: "n", keys: {} };
  expect(
    addStep(
      {
        steps: [
          { id: "a", if: "x" },
          { id: "b", after: "a.true" },
        ],
      },
      entry,
      "a",
    ).template,
  ).toMatchObject({
    steps: [{ id: "a" }, { id: "n", after: "a.false" }, { id: "b" }],
  });
  expect(addStep({ steps: [{ id: "g", steps: [] }] }, entry, "g")).toEqual({
    name: "g/n",
    template: { steps: [{ id: "g", steps: [{ id: "n" }] }] },
  });
});

test("edges are added and removed as names, in lists and with routes", () => {
  expect(rewrite(TEXT, (keys) => connect(keys, "a", "b", "false"))).toBe(TEXT.replace("a.true", "[a.true, a.false]"));
  expect(rewrite(TEXT, (keys) => connect(keys, "b", "c"))).toBe(TEXT);
  expect(rewrite(TEXT, (keys) => disconnect(keys, "a", "b", "true"))).toBe(TEXT.replace("    after: a.true\n", ""));
  expect(rewrite(TEXT, (keys) => disconnect(keys, "b", "c", "approved"))).toBe(TEXT.replace("[b, ", "["));
  expect(() => rewrite(TEXT, (keys) => connect(keys, "c", "a"))).toThrow("cycle");
  const grouped = "steps: [{id: a}]\nfinally: [{id: b}]";
  expect(() => rewrite(grouped, (keys) => connect(keys, "a", "finally/b"))).toThrow("own group");
});

test("a rename reaches edges, placeholders and expressions, and nothing that only looks like them", () => {
  const text = (id: string, name: string, member: string) => `steps:
  - {id: ${id}, set: 1} # a
  - id: b
    after: [${id}.true, aa]
    forEach: ${id}.files
    when: ${name}.a == "a" and x.a | a and _steps${member}.status is a and _stepErrors${member} and aa
    script: |
      a {{${id}}} {{ ${id}.a? }} {{$steps.${id}.status}} {{$state.${id}}} {{_itemErrors.${id}}}
      {{aa}} {{x.a}} {{$trigger.a}} \\{{a}}
finally:
  - {id: z, set: "{{${id}?}}"}
`;
  expect(renamed(text("a", "a", ".a"), "a", "n")).toBe(text("n", "n", ".n"));
  expect(renamed(text("a", "a", ".a"), "a", "n-1")).toBe(text("n-1", '_state["n-1"]', '["n-1"]'));
});

test("a rename in a group reaches what reads the group's output", () => {
  const text = (id: string) => `steps:
  - id: fix
    repeat: {until: fix.${id} == "ok", max: 3}
    steps:
      - {id: edit, set: "{{previous.${id}?}} {{previous._stepErrors.${id}?}}"}
      - {id: ${id}, after: edit, set: 1}
  - {id: tell, after: fix, set: "{{fix.${id}}} {{test?}}"}
`;
  expect(renamed(text("test"), "fix/test", "check")).toBe(text("check"));
});

test.each(["outputKey: a", "inputKeys: [a]", "extras: {switchKey: a}"])(
  "with %s elsewhere, it keeps its key",
  (key) => {
    const other = `{id: b, ${key}, set: "{{a}}"}`;
    expect(renamed(`steps: [{id: a}, ${other}]`, "a", "n")).toBe(`steps: [{id: n, outputKey: a}, ${other}]`);
  },
);

test("ids that look like numbers are taken as typed", () => {
  expect(renamed("steps: [{id: 007}, {id: 7, after: 007}]", "007", "a")).toBe("steps: [{id: a}, {id: 7, after: a}]");
  expect(() => renamed(TEXT, "a", "b")).toThrow("Another step");
});

test("a missing key's problem stands at its field", () => {
  const missing = { line: 2, message: 'step "a": extras.path is missing', severity: "error" as const, file: null };
  expect(placedProblems(read(TEXT), [missing])).toMatchObject([{ step: "a", path: ["extras", "path"] }]);
});

test("steps and problems find their places", () => {
  const [first] = placedSteps(read(TEXT));
  expect(TEXT.slice(first?.from, first?.to)).toBe("- id: a # first\n    if: x");
  const problems = [7, 6, 1].map((line) => ({ line, message: "wrong", severity: "error" as const, file: null }));
  const found = placedProblems(read(TEXT), problems).map(({ step, path }) => [step, path]);
  expect(found).toEqual([
    ["b", ["after"]],
    ["b", undefined],
    [undefined, ["steps"]],
  ]);
});
