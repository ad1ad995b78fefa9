import { expect, test } from "vitest";

import { foldLabelsOf, scaleOf, spanOf, ticksOf } from "./scale";

const [SECOND, HOUR] = [1000, 3_600_000];
const folds = (moments: number[]) =>
  scaleOf(moments)
    .stretches.filter(({ isFolded }) => isFolded)
    .map(({ start, end }) => end - start);
const labels = (moments: number[], origin = 0) => ticksOf(scaleOf(moments), origin, 600).map(({ label }) => label);

test("an even run keeps its proportions, with round ticks", () => {
  expect(scaleOf([0, 20 * SECOND, (100 * SECOND) / 2, 100 * SECOND]).at(20 * SECOND)).toBeCloseTo(0.2);
  expect(labels([0, 50 * SECOND, 100 * SECOND])).toEqual([
    "0",
    "15 s",
    "30 s",
    "45 s",
    "1 min",
    "1 min 15 s",
    "1 min 30 s",
  ]);
  expect(labels([0, 3200])).toEqual(["0", "500 ms", "1 s", "1.5 s", "2 s", "2.5 s"]);
});

test("a long wait is folded, and the work around it keeps most of the width", () => {
  const moments = [0, 30 * SECOND, 30 * SECOND + 5 * HOUR, 60 * SECOND + 5 * HOUR];
  expect(folds(moments)).toEqual([5 * HOUR]);
  expect(scaleOf(moments).at(30 * SECOND)).toBeGreaterThan(0.45);
  expect(labels(moments)).toEqual(["0", "10 s", "20 s", "+0", "+10 s", "+20 s"]);
});

test("two waits are both folded, whether alike or not", () => {
  const twice = (one: number, other: number) => folds([0, 9000, 9000 + one, 18_000 + one, 18_000 + one + other]);
  expect(twice(HOUR, HOUR)).toEqual([HOUR, HOUR]);
  expect(twice(HOUR, 48 * HOUR)).toEqual([HOUR, 48 * HOUR]);
});

test("steps that follow each other are not all folded for the sake of the moments between them", () => {
  expect(folds([0, 5, 20_000, 20_004, 50_000, 50_003, 90_000, 90_002])).toEqual([]);
  expect(folds([0, HOUR])).toEqual([]);
});

test("what a fork took over lies before its start", () => {
  const moments = [-48 * HOUR, -48 * HOUR + 4000, 0, 4000];
  expect(folds(moments)).toHaveLength(1);
  expect(moments.map(scaleOf(moments).at)).toEqual([
    0,
    expect.closeTo(0.465),
    expect.closeTo(0.535),
    expect.closeTo(1),
  ]);
  expect(labels(moments)).toContain("0");
});

test("a run of no length has an axis, and only an open step grows", () => {
  expect(scaleOf([7, 7]).at(7)).toBe(0);
  const step = { startedAt: new Date(1000).toISOString(), finishedAt: null };
  expect(spanOf({ ...step, status: "running" }, 5000)).toEqual({ start: 1000, end: 5000 });
  expect(spanOf({ ...step, status: "cancelled" }, 5000)).toEqual({ start: 1000, end: 1000 });
});

test("folds side by side share a label where two would overlap", () => {
  const scale = scaleOf([0, 2 * SECOND, 30 * SECOND, 62 * SECOND]);
  const lengths = (width: number) => foldLabelsOf(scale, width).map(({ ms }) => ms / SECOND);
  expect(lengths(260)).toEqual([60]);
  expect(lengths(1000)).toEqual([28, 32]);
});
