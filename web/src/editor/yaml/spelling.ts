/** Writes new values as YAML that the server reads back as the same values. */

import { isKeys, isList } from "./values";

/** A value after its key's colon: `head` goes on that line, and `body` on the lines below, indented. */
export interface Spelled {
  head: string;
  body: string[];
}

export interface Manner {
  /** Within brackets or braces. */
  isFlow: boolean;
  isJson: boolean;
  /** A `|` block would swallow a comment that stands deep enough below it. */
  mayUseBlocks: boolean;
}

// Control characters, and those that the server's parser takes for line ends.
const NEEDS_ESCAPE = /[^\n\t\x20-\x7e\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]/gu;
// With the words that older YAML takes for booleans, for the sake of other tools.
const OTHER_TYPE = /^(?:true|false|null|yes|no|on|off|0[xo]\w+|[\d_.:-]+(?:e[-+]?\d+)?)$/i;
const LONGEST_INLINE_LIST = 80;

function isPlain(text: string, isFlow: boolean): boolean {
  if (!/^[\p{L}\d_/$(]/u.test(text) || /[\n\t]|: | #|[:\s]$/.test(text) || OTHER_TYPE.test(text)) return false;
  return text.search(NEEDS_ESCAPE) < 0 && !(isFlow && /[,[\]{}:?]/.test(text));
}

/** Quotes that the old text needed were nobody's choice, such as those of "on" on the way to `one`. */
export function outgrowsQuotes(old: unknown, wanted: unknown, { isFlow }: Manner): boolean {
  if (typeof old !== "string" || typeof wanted !== "string") return false;
  return old === "" || (!isPlain(old, isFlow) && isPlain(wanted, isFlow));
}

function quoted(text: string): string {
  return JSON.stringify(text).replace(NEEDS_ESCAPE, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** On one line. `quote` is the one that the value had before. */
export function inline(value: unknown, manner: Manner, quote?: string): string {
  const within = { ...manner, isFlow: true };
  if (isList(value)) return `[${value.map((each) => inline(each, within)).join(", ")}]`;
  if (isKeys(value)) {
    const entries = Object.entries(value).map(([key, each]) => `${inline(key, within)}: ${inline(each, within)}`);
    return `{${entries.join(", ")}}`;
  }
  if (typeof value !== "string") return JSON.stringify(value);
  if (manner.isJson || quote === '"') return quoted(value);
  if (quote !== "'" && isPlain(value, manner.isFlow)) return value;
  const prefersSingle = quote === "'" || (/["\\]/.test(value) && !value.includes("'"));
  const fitsSingle = !/[\n\t]/.test(value) && value.search(NEEDS_ESCAPE) < 0;
  return prefersSingle && fitsSingle ? `'${value.replaceAll("'", "''")}'` : quoted(value);
}

/** Outside brackets. `style` is the first character of the value that it replaces. */
export function spelled(value: unknown, manner: Manner, style?: string): Spelled {
  if (typeof value === "string" && manner.mayUseBlocks && fitsBlock(value)) {
    if (value.includes("\n") || style === "|") {
      return { head: value.endsWith("\n") ? "|" : "|-", body: value.replace(/\n$/, "").split("\n") };
    }
  }
  if (isKeys(value) && Object.keys(value).length > 0) {
    return { head: "", body: Object.entries(value).flatMap(([key, each]) => entryLines(key, each, manner)) };
  }
  const head = inline(value, manner, style);
  if (isList(value) && (head.length > LONGEST_INLINE_LIST || value.some((each) => isKeys(each) || isList(each)))) {
    return { head: "", body: value.flatMap((each) => entryLines(null, each, manner)) };
  }
  return { head, body: [] };
}

function fitsBlock(text: string): boolean {
  return /^\S/.test(text) && !/\n\n$|\n[ \t]+(?:\n|$)/.test(text) && text.search(NEEDS_ESCAPE) < 0;
}

/** An entry of a map, or with no key of a list. */
export function entryLines(key: string | null, value: unknown, manner: Manner): string[] {
  const { head, body } = spelled(value, manner);
  if (key === null && head === "") return [`- ${body[0] ?? ""}`, ...indented(body.slice(1), 2)];
  const lead = key === null ? "-" : `${inline(key, manner)}:`;
  return [head ? `${lead} ${head}` : lead, ...indented(body, 2)];
}

export function indented(lines: string[], columns: number): string[] {
  return lines.map((line) => line && " ".repeat(columns) + line);
}
