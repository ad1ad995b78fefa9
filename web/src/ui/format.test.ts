import { expect, test } from "vitest";

import { bytes, cost, duration, relative } from "./format";

test.each([
  [-5, "0 ms"],
  [999.6, "1.0 s"],
  [9960, "10 s"],
  [59_600, "1 min 0 s"],
  [3_599_600, "1 h 0 min"],
  [90_000_000, "1 d 1 h"],
])("%d ms is %s", (ms, text) => {
  expect(duration(ms)).toBe(text);
});

test.each([
  [0, 0, "–"],
  [0.00001, 0, "<$0.0001"],
  [0.0123, 0, "$0.0123"],
  [1234.5, 0, "$1,234.50"],
  [0.5, 2, "$0.50 + 2 unpriced"],
  [null, 1, "unpriced"],
])("%s dollars and %d unpriced calls are %s", (costUsd, unpricedCalls, text) => {
  expect(cost({ costUsd, unpricedCalls })).toBe(text);
});

test("a time is told from now, both ways", () => {
  const offsets = [1000, 30_000, -300_000, 7_200_000, -86_400_000];
  expect(offsets.map((offset) => relative(offset, 0))).toEqual([
    "just now",
    "in under a minute",
    "5 min ago",
    "in 2 h",
    "1 day ago",
  ]);
});

test("sizes round up into the next unit", () => {
  expect([999, 1500, 999_999].map(bytes)).toEqual(["999 B", "1.5 kB", "1.0 MB"]);
});
