/** Merges two edits of one text, line by line. */

import { diff3Merge, diffIndices } from "node-diff3";

export interface Overlap {
  mine: string[];
  theirs: string[];
  /** Where it starts in my text. */
  line: number;
}

export type Choice = "mine" | "theirs" | "both";

export interface Merge {
  parts: (string[] | Overlap)[];
  overlaps: Overlap[];
}

export interface Hunk {
  /** In the text before. */
  line: number;
  removed: string[];
  added: string[];
}

/** A missing last line feed is no change of the last line. */
function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

export function merge(mine: string, base: string, theirs: string): Merge {
  const parts = diff3Merge(linesOf(mine), linesOf(base), linesOf(theirs)).map(({ ok, conflict }) =>
    conflict ? { mine: conflict.a, theirs: conflict.b, line: conflict.aIndex + 1 } : ok,
  );
  return { parts, overlaps: parts.flatMap((part) => (Array.isArray(part) ? [] : [part])) };
}

export function mergedText({ parts }: Merge, choice: (overlap: Overlap) => Choice): string {
  const lines = parts.flatMap((part) => {
    if (Array.isArray(part)) return part;
    return { mine: part.mine, theirs: part.theirs, both: [...part.theirs, ...part.mine] }[choice(part)];
  });
  return lines.map((line) => `${line}\n`).join("");
}

export function hunks(before: string, after: string): Hunk[] {
  return diffIndices(linesOf(before), linesOf(after)).map((each) => ({
    line: each.buffer1[0] + 1,
    removed: each.buffer1Content,
    added: each.buffer2Content,
  }));
}
