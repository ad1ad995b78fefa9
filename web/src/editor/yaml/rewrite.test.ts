import { describe, expect, test } from "vitest";
import { parse } from "yaml";

import { dressedLike, undressed } from "./dress";
import { rewrite } from "./rewrite";
import { withValue, type Path } from "./values";

const set = (text: string, path: Path, value: unknown) => rewrite(text, (keys) => withValue(keys, path, value));

describe("an edit touches only its own characters", () => {
  test.each<[string, Path, unknown, string]>([
    ["a:   'x'  # c\n\nb: 1.10\n", ["a"], "y", "a:   'y'  # c\n\nb: 1.10\n"],
    ['a: ""\n', ["a"], "make", "a: make\n"],
    ['a: "on"\n', ["a"], "one", "a: one\n"],
    ["a: '{{x}}'\n", ["a"], "{{y}}", "a: '{{y}}'\n"],
    ["a: [x] # c\n", ["a", 1], { b: 1 }, "a: # c\n  - x\n  - b: 1\n"],
    ["a: # c\n", ["a"], 1, "a: 1 # c\n"],
    ["a: x # c\nb: 1\n", ["a"], "one\ntwo\n", "a: | # c\n  one\n  two\nb: 1\n"],
    ["a: |- # c\n    one\n\nb: 1\n", ["a"], "two", "a: |- # c\n    two\n\nb: 1\n"],
    ["a: x\n    # deep\nb: 1\n", ["a"], "one\ntwo", 'a: "one\\ntwo"\n    # deep\nb: 1\n'],
    ["a: x # c\n", ["a"], { b: 1 }, "a: # c\n  b: 1\n"],
    ["a: # c\n  # d\n  - x\n", ["a", 0], undefined, "a: [] # c\n  # d\n"],
    ["a:\n  -  x # c\n  - y\n", ["a", 0], { b: 1, c: 2 }, "a:\n  - b: 1 # c\n    c: 2\n  - y\n"],
    ["a: []\n", ["a", 0], { id: "x" }, "a:\n  - id: x\n"],
    ["a:\n- b: 1\n  c: 2\n", ["a", 0, "b"], undefined, "a:\n- c: 2\n"],
    ["a:\n  - {id: x}\n", ["a", 1], { id: "y" }, "a:\n  - {id: x}\n  - {id: y}\n"],
    ["a: [x, y, z]\n", ["a", 2], undefined, "a: [x, y]\n"],
    ["a: [x, y, z]\n", ["a", 0], undefined, "a: [y, z]\n"],
    ["a: [\n  x # c\n]\n", ["a", 1], "y", "a: [\n  x, # c\n  y\n]\n"],
    ["a: {b: }\n", ["a", "c"], 1, "a: {b: , c: 1 }\n"],
    ["a: 1\nb: 2", ["a"], 3, "a: 3\nb: 2"],
    ["a: 1", ["b"], 2, "a: 1\nb: 2\n"],
    ["# only\n", ["a"], 1, "# only\na: 1\n"],
    ["", ["a", "b"], 1, "a:\n  b: 1\n"],
    ['{\n\t"a": 1\n}', ["b"], ["x"], '{\n\t"a": 1,\n\t"b": [\n\t\t"x"\n\t]\n}'],
    ["a: &d {x: 1}\nb:\n  <<: *d\n", ["b", "x"], 2, "a: &d {x: 1}\nb:\n  x: 2\n  <<: *d\n"],
  ])("%j at %j", (text, path, value, expected) => {
    expect(set(text, path, value)).toBe(expected);
  });
});

test.each(["no", "on", "1.10", "007", "1e3", "0x1F", ".inf", "~", "null", "2026-01-02", "{{x}}", "a: b", "a #1", ""])(
  "%j stays text, for a parser of either YAML",
  (text) => {
    for (const version of ["1.1", "1.2"] as const) {
      expect(parse(set("a: x\n", ["a"], text), { version })).toEqual({ a: text });
    }
  },
);

test.each<[Path, unknown]>([
  [["a", "x"], 2],
  [["b", "x"], 2],
  [["a"], undefined],
  [["c", "x"], undefined],
])("what an anchor shares is refused: %j", (path, value) => {
  expect(() => set("a: &d {x: 1}\nb: *d\nc: {<<: *d, y: 1}\n", path, value)).toThrow("anchor");
});

test.each(["a: [", "a: *nothing", "a: &a [*a]", "a: 1\na: 2", "- a"])("%j is refused", (text) => {
  expect(() => set(text, ["b"], 1)).toThrow("Mend it first");
});

test("a file from Windows gets its byte order mark and its line ends back", () => {
  const source = "\ufeffa: 1 # c\r\nb: 2";
  expect(dressedLike(source, set(undressed(source), ["a"], "x\ny"))).toBe("\ufeffa: |- # c\r\n  x\r\n  y\r\nb: 2");
});
