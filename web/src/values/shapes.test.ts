import { expect, test } from "vitest";

import { entriesOf, glimpseOf, partCount, partOf, rangesOf, type Container } from "./shapes";

test("no span unfolds into more than a hundred ranges", () => {
  expect(rangesOf(0, 101)).toEqual([
    [0, 100],
    [100, 101],
  ]);
  expect([10_000, 10_001, 100_000].map((stop) => rangesOf(0, stop).length)).toEqual([100, 2, 10]);
});

test("__proto__ is a key like any other", () => {
  const value = JSON.parse('{"__proto__": {"a": 1}, "length": 0}') as Container;
  expect(entriesOf(value, 0, 9)).toEqual([
    ["__proto__", { a: 1 }],
    ["length", 0],
  ]);
  expect(glimpseOf(value)).toBe("{__proto__: {a: 1}, length: 0}");
});

test("a glimpse stays short, however wide or deep the value", () => {
  const deep = JSON.parse("[".repeat(1000) + "]".repeat(1000)) as unknown;
  for (const value of [deep, Array(100_000).fill({ a: "x".repeat(1000) })]) {
    expect(glimpseOf(value).length).toBeLessThan(200);
  }
});

test.each([`x${"😀".repeat(50_000)}`, "a line\n".repeat(20_000)])(
  "the parts of a text are whole, and add up",
  (text) => {
    const parts = Array.from({ length: partCount(text) }, (_, part) => partOf(text, part));
    expect(parts.join("")).toBe(text);
    expect(parts.map((part) => /(😀|\n)$/u.test(part))).toEqual(parts.map(() => true));
  },
);
