import { describe, expect, test } from "vitest";

import type { Schemas } from "../api/client";
import { around, directionFor, shows } from "./camera";
import { draw, MOST_STEPS, sizeOf, type Box, type Drawing, type Step } from "./drawing";
import { neighbour } from "./neighbours";
import { boxOnPath, fateOf, whatMatters } from "./progress";

type Live = Schemas["LiveStep"];

/** From `{b: ["a.true"]}`, which is b's `after`. */
function graph(afters: Record<string, string[]>, more: Record<string, Partial<Step>> = {}): Schemas["OutlineGraph"] {
  const usual = { routes: [], group: null, forEach: null, repeat: null, when: null, isFinally: false };
  return {
    steps: Object.keys(afters).map((id) => ({ ...usual, id, ...more[id] }) as Step),
    edges: Object.entries(afters).flatMap(([target, all]) =>
      all.map((after) => ({ source: after.split(".")[0] ?? "", route: after.split(".")[1] ?? null, target, after })),
    ),
  };
}

function many(count: number, sources: (index: number) => number[]) {
  const names = (index: number) =>
    [...new Set(sources(index))].filter((each) => each >= 0 && each < index).map((each) => `s${each}`);
  return graph(Object.fromEntries(Array.from({ length: count }, (_, index) => [`s${index}`, names(index)])));
}

const chain = (count: number) => many(count, (index) => [index - 1]);
const fan = (count: number) => many(count, () => [0]);
const tangle = (count: number) =>
  many(count, (index) => [index - 5 - ((index * 7) % 11), index - 4 - ((index * 13) % 17)]);
const grouped = graph(
  { a: [], loop: ["a"], side: ["a"], end: ["a", "loop", "side"], finally: [] },
  { loop: { group: graph({ x: [], y: ["x"], z: ["x"] }) }, finally: { isFinally: true, group: graph({ tidy: [] }) } },
);

const overlap = (a: Box, b: Box) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
const boxesOf = ({ boxes }: Drawing) => new Map(boxes.map((box) => [box.key, box]));
const statuses = (all: Record<string, Partial<Live>>) => new Map(Object.entries(all as Record<string, Live>));

describe.each(["down", "right"] as const)("drawn %s", (direction) => {
  test.each([chain(5), fan(30), tangle(30), tangle(200), grouped])("steps keep apart, and edges lead on", (outline) => {
    const drawing = draw(outline, direction);
    const { boxes, wires } = drawing;
    expect({ steps: boxes.length, edges: wires.length }).toEqual(sizeOf(outline));
    const pairs = boxes.flatMap((a, index) => boxes.slice(index + 1).map((b) => [a, b] as const));
    expect(pairs.filter(([a, b]) => overlap(a, b) !== b.key.startsWith(`${a.key}/`))).toEqual([]);
    expect(
      boxes.filter(
        (box) => !shows({ x: 0.5, y: 0.5, zoom: 1 }, box, { width: drawing.width + 1, height: drawing.height + 1 }),
      ),
    ).toEqual([]);
    const along = direction === "down" ? "y" : "x";
    expect(
      wires.filter(({ points }) => points.some((point, index) => point[along] < (points[index - 1]?.[along] ?? 0))),
    ).toEqual([]);
  });

  test.each([tangle(30), grouped])("the arrow keys reach every step", (outline) => {
    const drawing = draw(outline, direction);
    const reached = new Set(drawing.boxes.slice(0, 1));
    for (const box of reached) {
      for (const key of ["Up", "Down", "Left", "Right"]) reached.add(neighbour(drawing, box, `Arrow${key}`) ?? box);
    }
    expect(reached.size).toBe(drawing.boxes.length);
  });
});

test("a long edge goes round the steps that it passes, and finally comes last", () => {
  const { boxes, wires } = draw(grouped, "down");
  const lane = wires.find(({ from, to }) => from.key === "a" && to.key === "end")?.points[2];
  expect(lane).toBeDefined();
  expect(boxes.filter((box) => lane && overlap(box, { ...box, ...lane, width: 1, height: 1 }))).toEqual([]);
  expect(boxes.toSorted((a, b) => a.y - b.y).at(-1)?.key).toBe("finally/tidy");
});

test("cycles, nothing at all and the longest chain are drawn", () => {
  const { wires } = draw(graph({ a: ["c", "a"], b: ["a"], c: ["b"], d: ["c"] }), "down");
  expect(wires.filter(({ from, to }) => from.y >= to.y).map(({ from }) => from.key)).toEqual(["c", "a"]);
  expect(draw(graph({}), "down")).toMatchObject({ width: 0, height: 0, boxes: [] });
  expect(new Set(draw(chain(MOST_STEPS), "down").boxes.map(({ y }) => y)).size).toBe(MOST_STEPS);
});

test("the direction suits the pane, and a graph that fits does not turn", () => {
  const both = (outline: Schemas["OutlineGraph"]) => ({ down: draw(outline, "down"), right: draw(outline, "right") });
  const pane = { width: 1100, height: 650 };
  expect([chain(7), fan(8)].map((each) => directionFor(both(each), pane))).toEqual(["down", "right"]);
  expect(directionFor(both(fan(7)), pane, "down")).toBe("down");
  expect(directionFor(both(fan(7)), { ...pane, width: 700 }, "down")).toBe("right");
});

test("a big graph opens on what matters", () => {
  const drawing = draw(chain(500), "down");
  const live = { s100: { status: "running" }, s200: { status: "suspended" }, s300: { status: "failed" } } as const;
  const [pane, box] = [{ width: 800, height: 600 }, whatMatters(drawing, statuses(live))];
  expect([box?.key, whatMatters(drawing, undefined)?.key]).toEqual(["s300", "s0"]);
  expect(box && shows(around(box, drawing, pane), box, pane)).toBe(true);
});

test.each<[Partial<Live>, Partial<Step>, string]>([
  [{ status: "running" }, {}, "ahead ahead"],
  [{ status: "completed", route: "yes" }, {}, "taken taken"],
  [{ status: "completed", route: "no" }, {}, "taken dead"],
  [{ status: "failed" }, {}, "dead dead"],
  [{ status: "failed" }, { continueOnFail: true }, "taken dead"],
  [{ status: "skipped", reason: "its when is false" }, {}, "taken dead"],
  [{ status: "skipped", reason: '"x" was skipped' }, {}, "dead dead"],
])("the edges from %o %o are %s", (live, step, fates) => {
  const { wires } = draw(graph({ a: [], b: ["a"], c: ["a.yes"] }, { a: step }), "down");
  expect(wires.map((wire) => fateOf(wire, statuses({ a: live }))).join(" ")).toBe(fates);
});

test("a step path selects the innermost box that is drawn", () => {
  const boxes = boxesOf(draw(grouped, "down"));
  const keys = ["loop[2]/y", "side[3]/inner", "none"].map((path) => boxOnPath(boxes, path)?.key);
  expect(keys).toEqual(["loop/y", "side", undefined]);
});
