import { expect, test } from "vitest";

import { read, readAll, readDollars, startingText, withUndeclared, type Input } from "./inputs";

const none = new Map<string, never>();

test("an untouched default is left to the server, and an emptied text is not", () => {
  const inputs: Input[] = [
    { key: "base", default: "main" },
    { key: "note" },
    { key: "count", type: "number", default: 3 },
  ];
  expect(readAll(inputs, none, none).values).toEqual({});
  const emptied = new Map(inputs.map(({ key }) => [key, ""]));
  expect(readAll(inputs, none, emptied).values).toEqual({ base: "" });
});

test("earlier values pass exactly, and a fork gets only what has changed", () => {
  const given = new Map<string, unknown>(Object.entries({ text: "a\r\nb", empty: "", count: 1, extra: { a: [1] } }));
  const inputs = withUndeclared([{ key: "text" }, { key: "empty" }, { key: "count", type: "number" }], given);
  expect(readAll(inputs, given, none)).toMatchObject({ values: Object.fromEntries(given), changes: {} });
  expect(readAll(inputs, given, new Map(Object.entries({ count: "", extra: "[2]" }))).changes).toEqual({
    count: null,
    extra: [2],
  });
});

test("a required input needs a value, and no is one", () => {
  const inputs: Input[] = [
    { key: "constructor", required: true },
    { key: "dry", type: "boolean", required: true },
  ];
  const { values, errors } = readAll(inputs, none, none);
  expect([values, [...errors.keys()]]).toEqual([{ dry: false }, ["constructor"]]);
  expect(startingText({ key: "a", type: "boolean", default: "yes" }, none)).toBe("true");
  expect(startingText({ key: "a", type: "json", default: "yes" }, none)).toBe('"yes"');
});

test("no digit is lost", () => {
  expect(read({ key: "n", type: "number" }, " 9007199254740993 ")).toEqual({ value: "9007199254740993" });
  expect(read({ key: "n", type: "json" }, "[9007199254740993]")).toHaveProperty("error");
  for (const text of ["0x10", "1,5", "1e999", "Infinity"]) {
    expect(read({ key: "n", type: "number" }, text)).toHaveProperty("error");
  }
});

test("dollars", () => {
  expect(["$2.50", "0", " "].map(readDollars)).toEqual([{ usd: 2.5 }, { usd: 0 }, {}]);
  for (const text of ["-1", "two", "1e10"]) expect(readDollars(text)).toHaveProperty("error");
});
