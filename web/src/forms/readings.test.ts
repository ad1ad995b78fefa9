import { expect, test } from "vitest";

import { notationOf, yaml } from "./readings";

test.each(["1.", "-", "1e", "0x10", "1,5", "1e999", "0", "2.5", "12345678901234567890"])("%s is no count", (text) => {
  expect(notationOf({ type: "integer", minimum: 1 }).read(text)).toHaveProperty("error");
});

test("a number may be a placeholder, and no text is no value", () => {
  const { read } = notationOf({ type: "number" });
  expect([" 1.50", "{{n}}", " "].map(read)).toEqual([{ value: 1.5 }, { value: "{{n}}" }, { value: undefined }]);
});

test("milliseconds need a unit, and are shown in the largest that fits", () => {
  const { read, write } = notationOf({ type: "integer", "x-widget": "milliseconds" });
  expect(read("30")).toHaveProperty("error");
  expect(read("1.5m")).toEqual({ value: 90_000 });
  expect([0, 1500, 90_000, 7_200_000].map(write)).toEqual(["0ms", "1500ms", "90s", "2h"]);
});

test.each(
  [null, 0, false, "1", "true", "a: b", "{{a}} b", "two\nlines", "ends\n", "x\n\n", [], { a: ["{{b}}"] }].map((v) => [
    v,
  ]),
)("YAML gives back %j", (value) => expect(yaml.read(yaml.write(value))).toEqual({ value }));

test.each(["a: [", "a: 1\na: 2", "a: {{b}}", "*a", "&a [*a]", "!x y", "a\n---\nb"])("%j is refused as YAML", (text) => {
  expect(yaml.read(text)).toHaveProperty("error");
});
