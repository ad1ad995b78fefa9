/** Splices that add entries to a map or a list, and take entries from it. */

import { columnOf, lineStart, nextLine, past, startsLine, type Entry, type Span, type Splice } from "./places";
import { entryLines, indented, inline, type Manner } from "./spelling";
import { isKeys } from "./values";

export interface Added {
  key: string | null;
  value: unknown;
}

export interface Plan {
  entries: Entry[];
  removed: Set<Entry>;
  /** By the entry that they follow, which is one that stays. Under `null`, they come first. */
  added: Map<Entry | null, Added[]>;
}

const cut = (from: number, to: number): Splice => ({ from, to, insert: "" });
const put = (at: number, insert: string): Splice => ({ from: at, to: at, insert });

export function blockSplices(text: string, plan: Plan, manner: Manner): Splice[] {
  const [first, second] = plan.entries;
  if (!first) return [];
  const column = columnOf(text, first.from);
  const isSpaced = first.key === null && second && text.slice(first.to, second.from).includes("\n\n");
  const additions = [...plan.added].map(([before, added]) => {
    const blocks = added.map(({ key, value }) => {
      const isLikeNeighbour = key === null && isKeys(value) && isOneLineMap(text, before ?? first);
      const fits = isLikeNeighbour && !/\\n|\[\{/.test(JSON.stringify(value));
      const lines = fits ? [`- ${inline(value, manner)}`] : entryLines(key, value, manner);
      return indented(lines, column).join("\n") + "\n";
    });
    if (before) return put(linesEnd(text, before), blocks.map((each) => (isSpaced ? `\n${each}` : each)).join(""));
    if (startsLine(text, first.from)) return put(lineStart(text, first.from), blocks.join(""));
    return put(first.from, blocks.join("").slice(column) + " ".repeat(column));
  });
  return [...additions, ...blockRemovals(text, plan)];
}

function isOneLineMap(text: string, entry: Entry): boolean {
  return /^- +\{.*\}$/.test(text.slice(entry.from, entry.to));
}

/** Comments below an entry belong to it if they are indented further. */
export function linesEnd(text: string, entry: Entry): number {
  return past(text, nextLine(text, entry.to), new RegExp(`(?: {${columnOf(text, entry.from) + 1},}#.*\n)*`, "y"));
}

export function blockRemovals(text: string, { entries, removed }: Pick<Plan, "entries" | "removed">): Splice[] {
  const spans: Span[] = [];
  for (const entry of entries.filter((each) => removed.has(each))) {
    const from = startsLine(text, entry.from) ? lineStart(text, entry.from) : entry.from;
    const last = spans.at(-1);
    if (last && text.slice(last.to, from).trim() === "") last.to = linesEnd(text, entry);
    else spans.push({ from, to: linesEnd(text, entry) });
  }
  return spans.map(({ from, to }) => {
    // What follows moves up beside the dash.
    if (columnOf(text, from) > 0) return cut(from, past(text, to, /\s*/y));
    const leavesGap = text.slice(from - 2, from) === "\n\n" && (text[to] ?? "\n") === "\n";
    return cut(leavesGap ? from - 1 : from, to);
  });
}

/** `inside` is just after the opening bracket. */
export function flowSplices(text: string, inside: number, plan: Plan, manner: Manner): Splice[] {
  const { entries, removed, added } = plan;
  const lastKept = entries.findLast((each) => !removed.has(each));
  const last = entries.at(-1);
  const endsInComma = last !== undefined && commaAfter(text, last) !== null;
  const splices: Splice[] = [];

  const front = added.get(null)?.map((each) => flowEntry(each, manner, null));
  if (front) splices.push(put(inside, front.join(", ") + (lastKept ? ", " : "")));
  for (const entry of entries) {
    const comma = commaAfter(text, entry);
    const lineEnd = past(text, entry.to, /[ \t]*,?[ \t]*(?:#.*)?\n/y);
    const ownsLines = startsLine(text, entry.from) && lineEnd > (comma ?? entry.to);
    if (removed.has(entry)) {
      if (ownsLines) splices.push(cut(lineStart(text, entry.from), lineEnd));
      else splices.push(cut(entry.from, entry.to), ...(comma === null ? [] : [withoutComma(text, comma)]));
      continue;
    }
    const isCommaWanted = entry !== lastKept || endsInComma;
    const indent = ownsLines ? text.slice(lineStart(text, entry.from), entry.from) : null;
    const following = added.get(entry)?.map((each) => flowEntry(each, manner, indent));
    // The server's parser refuses a comma right after the colon of an empty value.
    const separator = entry.key !== null && entry.to === entry.mark ? " ," : ",";
    if (following && indent !== null) {
      if (comma === null) splices.push(put(entry.to, separator));
      splices.push(put(lineEnd, `${indent}${following.join(`,\n${indent}`)}${isCommaWanted ? "," : ""}\n`));
      continue;
    }
    if (following) splices.push(put(entry.to, `${separator} ${following.join(", ")}`));
    if (comma !== null && !isCommaWanted) splices.push(withoutComma(text, comma));
  }
  return splices;
}

function commaAfter(text: string, entry: Entry): number | null {
  const at = past(text, entry.to, /(?:\s|#.*)*/y);
  return text[at] === "," ? at : null;
}

/** A comment needs the space before it. */
function withoutComma(text: string, comma: number): Splice {
  return cut(comma, past(text, comma + 1, / +(?![ #])/y));
}

/** With an `indent`, it has lines of its own, over which JSON is spread. */
function flowEntry({ key, value }: Added, manner: Manner, indent: string | null): string {
  const lead = key === null ? "" : `${inline(key, manner)}: `;
  if (!manner.isJson || indent === null) return lead + inline(value, manner);
  return lead + JSON.stringify(value, null, indent.includes("\t") ? "\t" : 2).replaceAll("\n", `\n${indent}`);
}
