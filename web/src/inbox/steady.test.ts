import { expect, test } from "vitest";

import type { Schemas } from "../api/client";
import { steadied, type Held } from "./steady";

function gate(step: string, minute: number): Schemas["InboxEntry"] {
  const since = `2030-01-01T00:0${minute}:00.000Z`;
  return {
    since,
    gate: { runId: "r", templateId: "t", step, prompt: "", since, deadline: null },
    plan: null,
    review: null,
  };
}

const told = (list: Held[]) => list.map(({ entry, isGone }) => `${entry.gate?.step ?? ""}${isGone ? " gone" : ""}`);
const [a, b, c] = [gate("a", 1), gate("b", 2), gate("c", 3)];

test("what has left keeps its place, and even an older newcomer goes last", () => {
  expect(told(steadied(steadied([], [b, c], true), [a, c], true))).toEqual(["b gone", "c", "a"]);
});

test("what was pushed on to an unread page has not left", () => {
  expect(told(steadied(steadied([], [a, c], false), [b], false))).toEqual(["a gone", "c", "b"]);
});

test("a gate that asks again is a new entry", () => {
  expect(told(steadied(steadied([], [a], true), [gate("a", 5)], true))).toEqual(["a gone", "a"]);
});
