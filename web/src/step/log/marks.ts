import type { Span } from "./terminal";

export interface Piece extends Span {
  /** `chosen` is the match that starts at the anchor. */
  mark?: "match" | "chosen";
}

/** Around the anchor, if there are more. A mark for each letter of a screenful of logs would stall the page. */
const MOST_MARKS = 500;

/** Cuts spans where a text begins and ends in them, whatever its case and colours. */
export function marked(spans: Span[], sought: string): Piece[] {
  if (sought === "") return spans;
  const textOf = (some: Span[]) => some.map((span) => span.text).join("");
  const anchorIndex = spans.findIndex((span) => span.isAnchor);
  const anchor = anchorIndex < 0 ? -1 : textOf(spans.slice(0, anchorIndex)).length;
  const pattern = new RegExp(sought.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&"), "giu");
  const all = Array.from(
    textOf(spans).matchAll(pattern),
    ({ index, 0: text }) => [index, index + text.length] as const,
  );
  const first = Math.max(0, all.findIndex(([start]) => start >= anchor) - MOST_MARKS / 2);
  const matches = all.slice(first, first + MOST_MARKS).reverse();
  const pieces: Piece[] = [];
  let at = 0;
  for (const span of spans) {
    const [start, end] = [at, at + span.text.length];
    if (span.isAnchor || span.isHeading) {
      pieces.push(span);
      at = end;
    }
    while (at < end) {
      while ((matches.at(-1)?.[1] ?? Infinity) <= at) matches.pop();
      const [from, to] = matches.at(-1) ?? [end, end];
      const stop = Math.min(end, at < from ? from : to);
      const mark = at < from ? undefined : from === anchor ? "chosen" : "match";
      pieces.push({ ...span, text: span.text.slice(at - start, stop - start), mark });
      at = stop;
    }
  }
  return pieces;
}
