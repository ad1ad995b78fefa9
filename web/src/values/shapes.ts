import { counted } from "../ui/format";

export type Container = unknown[] | Record<string, unknown>;

/** The most rows that one unfolding adds. */
export const MOST_ROWS = 100;
const PART_LENGTH = 40_000;
const LINE_END_REACH = 2000;
const GLIMPSE_LENGTH = 120;

const keysByObject = new WeakMap<object, string[]>();

export function isContainer(value: unknown): value is Container {
  return typeof value === "object" && value !== null;
}

function keysOf(object: Record<string, unknown>): string[] {
  const keys = keysByObject.get(object) ?? Object.keys(object);
  keysByObject.set(object, keys);
  return keys;
}

export function sizeOf(container: Container): number {
  return (Array.isArray(container) ? container : keysOf(container)).length;
}

export function entriesOf(container: Container, start: number, stop: number): [string, unknown][] {
  if (Array.isArray(container)) return container.slice(start, stop).map((each, at) => [String(start + at), each]);
  return keysOf(container)
    .slice(start, stop)
    .map((key) => [key, container[key]]);
}

/** Cuts a span that is too long to list into round ranges, which are few enough. */
export function rangesOf(start: number, stop: number): [number, number][] {
  let width = MOST_ROWS;
  while (width * MOST_ROWS < stop - start) width *= MOST_ROWS;
  const starts = Array.from({ length: Math.ceil((stop - start) / width) }, (_, at) => start + at * width);
  return starts.map((first) => [first, Math.min(first + width, stop)]);
}

export function summaryOf(value: unknown): string {
  if (isContainer(value)) return counted(sizeOf(value), Array.isArray(value) ? "item" : "key");
  return typeof value === "string" && value.length > 1000 ? counted(value.length, "character") : "";
}

/** The start of a value on one line, at a cost that does not grow with the value. */
export function glimpseOf(value: unknown, room = GLIMPSE_LENGTH): string {
  if (typeof value === "string") return JSON.stringify(value.length > room ? `${value.slice(0, room)}…` : value);
  if (!isContainer(value)) return JSON.stringify(value ?? null);
  const parts: string[] = [];
  for (const [key, each] of entriesOf(value, 0, Math.max(0, room))) {
    if (room <= 0) break;
    const name = Array.isArray(value) ? "" : `${key.slice(0, room)}: `;
    const part = name + glimpseOf(each, Math.max(0, room - name.length - 2));
    parts.push(part);
    room -= part.length + 2;
  }
  const inside = [...parts, ...(parts.length < sizeOf(value) ? ["…"] : [])].join(", ");
  return Array.isArray(value) ? `[${inside}]` : `{${inside}}`;
}

/** A plain word or sentence would look the same as Markdown. */
export function mayBeMarkdown(text: string): boolean {
  return /[\n*`#[]|:\/\//.test(text.trim());
}

export function partCount(text: string): number {
  return Math.max(1, Math.ceil(text.length / PART_LENGTH));
}

export function partOf(text: string, part: number): string {
  return text.slice(cutNear(text, part * PART_LENGTH), cutNear(text, (part + 1) * PART_LENGTH));
}

/** At the end of a line if one is near, and never between the halves of a character. */
function cutNear(text: string, at: number): number {
  if (at === 0 || at >= text.length) return at;
  const lineEnd = text.slice(at - LINE_END_REACH, at).lastIndexOf("\n");
  if (lineEnd >= 0) return at - LINE_END_REACH + lineEnd + 1;
  return (text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at;
}
