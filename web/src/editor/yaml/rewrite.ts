/** Changes a text as little as it takes for it to mean another value. */

import { diffIndices } from "node-diff3";
import { isAlias, isCollection, isMap, isScalar, isSeq, visit, type ParsedNode } from "yaml";

import { blockRemovals, blockSplices, flowSplices, type Added, type Plan } from "./collections";
import { columnOf, entriesOf, nextLine, past, startsLine, type Collection, type Entry, type Splice } from "./places";
import { read } from "./reading";
import { indented, inline, outgrowsQuotes, spelled, type Manner } from "./spelling";
import { isKeys, isList, isSame, Refusal, valueAt, type Keys } from "./values";

/** The result is read again, and refused unless it means just what `change` gave. */
export function rewrite(text: string, change: (template: Keys) => unknown): string {
  const { root, value, isJson } = read(text);
  if (value === undefined) throw new Refusal("The text does not parse. Mend it first.");
  if (value !== null && !isKeys(value)) throw new Refusal("The text must be a map with the key steps. Mend it first.");
  const wanted = change(value ?? {});
  if (isSame(value ?? {}, wanted)) return text;

  const ended = text === "" || text.endsWith("\n") ? text : `${text}\n`;
  for (const mayUseBlocks of [true, false]) {
    const manner = { isFlow: false, isJson, mayUseBlocks };
    const splices = isMap(root)
      ? new Rewriter(ended).collection(root, value, wanted, manner)
      : [{ from: ended.length, to: ended.length, insert: spelled(wanted, manner).body.join("\n") + "\n" }];
    let result = applied(ended, splices);
    const reachesEnd = splices.some(({ from, to, insert }) => to === ended.length && (from < to || insert !== ""));
    if (ended !== text && !reachesEnd) result = result.slice(0, -1);
    if (isSame(read(result).value, wanted)) return result;
  }
  throw new Refusal(
    hasAlias(root)
      ? "This is shared through an anchor (&) or an alias (*), so other places would change too. Edit it in the text."
      : "This part is written in a way that cannot be changed safely from here. Edit it in the text.",
  );
}

function applied(text: string, splices: Splice[]): string {
  let [result, at] = ["", 0];
  // At one place, what is added within an entry comes before what is added after it.
  for (const { from, to, insert } of splices.toSorted((one, other) => one.from - other.from || one.to - other.to)) {
    result += text.slice(at, from) + insert;
    at = Math.max(at, to);
  }
  return result + text.slice(at);
}

function hasAlias(root: ParsedNode | null): boolean {
  let isFound = false;
  visit(root, { Alias: () => void (isFound = true) });
  return isFound;
}

function isFlat(value: unknown): boolean {
  return isList(value) && !value.some((each) => isKeys(each) || isList(each));
}

type Kept = [entry: Entry, old: unknown, wanted: unknown];

class Rewriter {
  constructor(private readonly text: string) {}

  collection(node: Collection, old: unknown, wanted: unknown, outer: Manner): Splice[] {
    const manner = { ...outer, isFlow: outer.isFlow || Boolean(node.flow) };
    const plan: Plan = { entries: entriesOf(this.text, node), removed: new Set(), added: new Map() };
    const kept = isList(old) && isList(wanted) ? matchItems(plan, old, wanted) : matchKeys(plan, old, wanted as Keys);
    const inner = kept.flatMap(([entry, was, is]) => this.value(entry, was, is, manner));
    if (plan.removed.size === 0 && plan.added.size === 0) return inner;
    if (node.flow) return [...inner, ...flowSplices(this.text, node.range[0] + 1, plan, manner)];
    return [...inner, ...blockSplices(this.text, plan, manner)];
  }

  private value(entry: Entry, old: unknown, wanted: unknown, manner: Manner): Splice[] {
    const { node } = entry;
    // An alias of a map or a list follows its anchor, and is never turned into a copy.
    if (isSame(old, wanted) || (isAlias(node) && typeof old === "object")) return [];
    if ((isMap(node) && isKeys(wanted)) || (isSeq(node) && isList(wanted))) {
      const isCommented = this.text.slice(node.range[0], entry.to).includes("#");
      const isEmptied = Object.keys(wanted).length === 0;
      // A list of names that gains a map would grow into one long line.
      const outgrowsLine = !manner.isFlow && !node.anchor && isFlat(old) && isList(wanted) && !isFlat(wanted);
      const isAnew = node.flow ? (isEmptied || node.items.length === 0 || outgrowsLine) && !isCommented : isEmptied;
      if (!isAnew) return this.collection(node, old, wanted, manner);
    }
    return this.replacement(entry, old, wanted, manner);
  }

  private replacement(entry: Entry, old: unknown, wanted: unknown, manner: Manner): Splice[] {
    const { text } = this;
    const { node, mark, to } = entry;
    const isEmpty = node === null || to === mark;
    const from = isEmpty ? mark : node.range[0];
    const gap = !isEmpty ? "" : node === null ? ": " : " ";
    const isQuoted = text[from] === '"' || text[from] === "'";
    const style = isEmpty || (isQuoted && outgrowsQuotes(old, wanted, manner)) ? undefined : text[from];
    const isBlock = isCollection(node) && !node.flow;
    if (manner.isFlow || (entry.key === null && (typeof wanted === "object" || !startsLine(text, from)) && isBlock)) {
      return [{ from, to, insert: gap + inline(wanted, manner, style) }];
    }

    const { head, body } = spelled(wanted, manner, style);
    const below = (columns: number, lines = body) =>
      indented(lines, columns)
        .map((line) => `${line}\n`)
        .join("");
    const deeper = columnOf(text, entry.from) + 2;
    const lead = (end: number) =>
      head
        ? { from, to: end, insert: gap + head }
        : { from: startsLine(text, from) ? from : mark, to: end, insert: "" };
    if (isBlock) {
      const entries = entriesOf(text, node);
      const at = nextLine(text, mark);
      const removals = blockRemovals(text, { entries, removed: new Set(entries) });
      return [
        { from: mark, to: mark, insert: head && ` ${head}` },
        { from: at, to: at, insert: below(deeper) },
        ...removals,
      ];
    }
    const end = nextLine(text, to);
    if (isScalar(node) && (style === "|" || style === ">")) {
      const first = nextLine(text, from);
      const columns = first < end ? columnOf(text, past(text, first, /\s*/y)) : deeper;
      return [lead(past(text, from, /\S*/y)), { from: first, to: end, insert: below(columns) }];
    }
    if (entry.key === null && head === "" && /^ *$/.test(text.slice(mark, from))) {
      // A map or a list begins beside its dash.
      const beside = { from: mark, to, insert: ` ${body[0] ?? ""}` };
      return [beside, { from: end, to: end, insert: below(deeper, body.slice(1)) }];
    }
    return [lead(to), { from: end, to: end, insert: below(deeper) }];
  }
}

function add(plan: Plan, before: Entry | null, added: Added): void {
  plan.added.set(before, [...(plan.added.get(before) ?? []), added]);
}

/** A new key goes after the one that it follows in `wanted`. */
function matchKeys(plan: Plan, old: unknown, wanted: Keys): Kept[] {
  const own = new Map(plan.entries.map((entry) => [entry.key, entry]));
  const kept: Kept[] = [];
  for (const [key, value] of Object.entries(wanted)) {
    const [entry, was] = [own.get(key), valueAt(old, [key])];
    if (entry) kept.push([entry, was, value]);
    // Without an entry, it came through `<<`.
    else if (!isSame(was, value)) add(plan, kept.at(-1)?.[0] ?? null, { key, value });
  }
  for (const entry of plan.entries) {
    const path = [entry.key ?? ""];
    if (valueAt(old, path) !== undefined && valueAt(wanted, path) === undefined) plan.removed.add(entry);
  }
  return kept;
}

/** Steps are told apart by `id`, and inputs by `key`. Between those that match, items pair off in order. */
function matchItems(plan: Plan, old: unknown[], wanted: unknown[]): Kept[] {
  const names = (items: unknown[]) =>
    items.map((item) => JSON.stringify(valueAt(item, ["id"]) ?? valueAt(item, ["key"]) ?? item));
  const gaps = diffIndices(names(old), names(wanted));
  const kept: Kept[] = [];
  let [index, wantedIndex] = [0, 0];
  const keepUntil = (end: number) => {
    for (const entry of plan.entries.slice(index, end)) kept.push([entry, old[index++], wanted[wantedIndex++]]);
  };
  for (const {
    buffer1: [start, lost],
    buffer2: [, gained],
  } of gaps) {
    keepUntil(start + Math.min(lost, gained));
    for (const entry of plan.entries.slice(index, start + lost)) plan.removed.add(entry);
    index = start + lost;
    for (let count = lost; count < gained; count++) {
      add(plan, kept.at(-1)?.[0] ?? null, { key: null, value: wanted[wantedIndex++] });
    }
  }
  keepUntil(old.length);
  return kept;
}
