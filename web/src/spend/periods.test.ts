import { expect, test } from "vitest";

import { ticksTo } from "./measures";
import { objectionTo, periodsOf, RANGES } from "./periods";

const spent = (day: string, costUsd: number | null) => ({
  day,
  costUsd,
  unpricedCalls: costUsd === null ? 1 : 0,
  tokens: { input: 2, output: 1 },
});
const days = [spent("2028-02-28", 1), spent("2028-03-01", null), spent("2028-03-02", 2)];

test("days without spend are there, and a long range goes by months", () => {
  const over = (since: string, until: string) =>
    periodsOf({ since, until, days }).map((each) => [each.key, each.costUsd, each.tokens.input]);
  expect(over("2028-02-28", "2028-03-01")).toEqual([
    ["2028-02-28", 1, 2],
    ["2028-02-29", 0, 0],
    ["2028-03-01", null, 2],
  ]);
  expect(over("2028-02-01", "2028-05-31")).toEqual([
    ["2028-02", 1, 2],
    ["2028-03", 2, 4],
    ["2028-04", 0, 0],
    ["2028-05", 0, 0],
  ]);
});

test("last month may be in last year", () => {
  expect(RANGES.get("last-month")?.of("2028-01-15")).toEqual({ since: "2027-12-01", until: "2027-12-31" });
});

test.each([
  ["", /Choose a first/],
  ["2027-02-30", /Choose a first/],
  ["2028-01-02", /ends before/],
  ["0002-01-01", /at most 10 years/],
])("a range from %j is refused", (since, objection) => {
  expect(objectionTo({ since, until: "2028-01-01" })).toMatch(objection);
});

test.each([
  [0, 1, [0, 1]],
  [3, 1, [0, 1, 2, 3]],
  [0.3, 0.0001, [0, 0.1, 0.2, 0.3]],
  [17.2, 0.0001, [0, 5, 10, 15, 20]],
])("the axis to %d has round steps", (highest, least, ticks) => {
  expect(ticksTo(highest, least)).toEqual(ticks);
});
