import { expect, test } from "vitest";

import { appended, CHUNK_BYTES, chunkOf, prepended, type Chunk } from "./chunks";
import { marked } from "./marks";
import { ANCHOR, overwritten, paint } from "./terminal";

const seen = (text: string) =>
  paint(overwritten(text))
    .spans.map((span) => span.text)
    .join("");
const colours = (text: string) => paint(text).spans.map((span) => [span.text, span.colour]);

test.each([
  ["10%\r50%\r100%\ndone\n", "100%\ndone\n"],
  ["one\r\ntwo\r\n", "one\ntwo\n"],
  ["50%\r", "50%"],
  ["50%\r\x1b[K", "50%"],
  ["\x1b[2J\x1b[?25l\x1b(Ba\x07\x08b\x9b\u202e\tc", "ab\tc"],
  ["\x1b]0;title\x07\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link"],
  ["\x1b]never ended\nnext", "\nnext"],
])("%j is seen as %j", (text, expected) => {
  expect(seen(text)).toBe(expected);
});

test.each([
  ["31", "bad"],
  ["1;92", "good"],
  ["38;5;196", "bad"],
  ["38;2;20;40;250", "busy"],
  ["38:2::250:200:0", "warn"],
  ["48;5;31", undefined],
  ["31;0", undefined],
])("code %s is %s", (code, colour) => {
  expect(colours(`\x1b[${code}mx`)).toEqual([["x", colour]]);
});

test("a colour, and a code that is cut in two, carry over to the next chunk", () => {
  expect(colours(`${paint("\x1b[31ma").carry}b`)).toEqual([["b", "bad"]]);
  expect(colours(`${paint("a\x1b[3").carry}2mb`)).toEqual([["b", "good"]]);
});

test("a progress bar stays one short line, however many chunks it takes and from either side", () => {
  const parts = Array.from({ length: 50 }, (_, n) => chunkOf({ offset: n, end: n + 1, text: `\r${n}%`.repeat(3000) }));
  for (const chunks of [parts.reduce<Chunk[]>(appended, []), parts.reduceRight<Chunk[]>(prepended, [])]) {
    expect(chunks).toMatchObject([{ offset: 0, end: 50, text: "\r49%" }]);
  }
});

test("an endless line is kept in chunks of a bounded size", () => {
  const parts = Array.from({ length: 9 }, (_, n) => chunkOf({ offset: n, end: n + 1, text: "x".repeat(CHUNK_BYTES) }));
  expect(parts.reduce<Chunk[]>(appended, []).map((chunk) => chunk.text.length / CHUNK_BYTES)).toEqual([3, 3, 3]);
});

test("a match is marked across colours, and the one at the anchor is the chosen one", () => {
  const pieces = marked(paint(`a.B ${ANCHOR}\x1b[31mA\x1b[0m.b axb`).spans, "a.b");
  expect(pieces.filter((piece) => piece.mark).map((piece) => [piece.text, piece.mark])).toEqual([
    ["a.B", "match"],
    ["A", "chosen"],
    [".b", "chosen"],
  ]);
});
