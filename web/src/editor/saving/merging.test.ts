import { expect, test } from "vitest";

import { hunks, merge, mergedText } from "./merging";

test("changes apart from each other are both kept, as is one that both made", () => {
  const merged = merge("A\nb\nC\nd\ne", "a\nb\nc\nd\ne", "a\nb\nC\nd\ne\n# more\n");
  expect(merged.overlaps).toEqual([]);
  expect(mergedText(merged, () => "mine")).toBe("A\nb\nC\nd\ne\n# more\n");
});

test("an edit of a line that the other removed is put to the person", () => {
  const merged = merge("a\nB\nc\n", "a\nb\nc\n", "a\nc\n");
  expect(merged.overlaps).toEqual([{ line: 2, mine: ["B"], theirs: [] }]);
  expect(mergedText(merged, () => "theirs")).toBe("a\nc\n");
});

test("two additions at one place can both be kept", () => {
  const text = mergedText(merge("a\nmine\n", "a\n", "a\ntheirs\n"), () => "both");
  expect(hunks("a\n", text)).toEqual([{ line: 2, removed: [], added: ["theirs", "mine"] }]);
});
