import { expect, test } from "vitest";

import { item, keeping, member, root, spelledOut, type Slot } from "./edits";

function sent(step: unknown, reach: (step: Slot) => Slot, value: unknown) {
  const changes: unknown[] = [];
  reach(root(step, (...change) => changes.push(change))).edit([], value);
  return changes;
}

const nested = (step: Slot) => member(member(step, "extras"), "mode");
const edge = (index: number) => (step: Slot) => item(member(step, "after"), index, true);

test("a map comes with its first key and goes with its last", () => {
  expect(sent({ id: "a" }, nested, "chat")).toEqual([[["extras"], { mode: "chat" }]]);
  expect(sent({ extras: { b: 1 } }, nested, "chat")).toEqual([[["extras", "mode"], "chat"]]);
  expect(sent({ extras: { b: 1, mode: "x" } }, nested, undefined)).toEqual([[["extras", "mode"], undefined]]);
  expect(sent({ id: "a", extras: { mode: "x" } }, nested, undefined)).toEqual([[["extras"], undefined]]);
  expect(sent({ id: "a" }, nested, undefined)).toEqual([]);
});

test("the step itself is never replaced or removed", () => {
  expect(sent({ extras: { mode: "x" } }, nested, undefined)).toEqual([[["extras"], undefined]]);
  expect(sent({}, nested, "chat")).toEqual([[["extras"], { mode: "chat" }]]);
});

test("a name stays a name until there is a second", () => {
  expect(sent({ id: "a" }, edge(0), "b")).toEqual([[["after"], "b"]]);
  expect(sent({ after: "b" }, edge(1), "c")).toEqual([[["after"], ["b", "c"]]]);
  expect(sent({ after: ["b"] }, edge(1), "c")).toEqual([[["after", 1], "c"]]);
  expect(sent({ id: "a", after: ["b"] }, edge(0), undefined)).toEqual([[["after"], undefined]]);
});

test("a kept key is blanked, and a short form is written out", () => {
  expect(sent({ script: "x" }, (step) => keeping(member(step, "script"), ""), undefined)).toEqual([[["script"], ""]]);
  const secret = (step: Slot) => member(member(spelledOut(member(step, "on"), { webhook: {} }), "webhook"), "env");
  expect(sent({ on: "webhook" }, secret, "S")).toEqual([[["on"], { webhook: { env: "S" } }]]);
});

test("what every object inherits is no value", () => {
  const step = root({ id: "a" }, () => undefined);
  expect(member(step, "constructor").value).toBeUndefined();
});
