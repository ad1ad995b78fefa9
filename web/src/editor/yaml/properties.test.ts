import { expect, test } from "vitest";
import { parse } from "yaml";

import { renameStep } from "../renaming";
import { addStep, connect, disconnect, removeStep, stepsOf } from "../steps";
import { linesEnd } from "./collections";
import { entriesOf, type Span } from "./places";
import { read } from "./reading";
import { rewrite } from "./rewrite";
import { isKeys, isList, isSame, listed, Refusal, valueAt, withValue, type Keys, type Path } from "./values";

const TEXTS = [
  ...["plain", "no", "1.10", "{{x}}", "a: b", "a #b", "", " lead", "it's", '"q"', "é🙂", "- x", "*a", "a,b]", "\\n"],
  ...["one\ntwo", "one\n  two\n", "end\n\n", "\nstart", "a\n \nb", "a\n\tb", "\r\0\x85\u2028\ufeff", "a\n# b\n---\n"],
];

class Chance {
  private comments = 0;
  constructor(private seed: number) {}

  below(count: number): number {
    this.seed = (Math.imul(this.seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.seed / 2 ** 32) * count);
  }

  of<Item>(items: Item[]): Item {
    return items[this.below(items.length)] as Item;
  }

  value(depth = 2): unknown {
    const some = () => Array.from({ length: this.below(3) }, () => this.value(depth - 1));
    const kind = this.below(depth > 0 ? 6 : 4);
    if (kind < 4) return kind < 3 ? this.of(TEXTS) : this.of([0, -1.5, 1e21, true, null]);
    return kind === 4
      ? some()
      : Object.fromEntries(some().map((each) => [this.of(["k", "no", "1", "a b", "<<"]), each]));
  }

  /** A template in a mix of styles, with a comment wherever one may stand. */
  text(): string {
    const note = () => (this.below(2) ? ` # note ${this.comments++}.` : "");
    const above = (pad: string) => this.of(["", "", "\n", `${pad}# note ${this.comments++}.\n`]);
    const list = (pad: string, prefix: string, depth: number): string =>
      Array.from({ length: 1 + this.below(3) }, (_, index) => {
        const [id, last, inner] = [`${prefix}${index}`, `${prefix}${index - 1}`, `${pad}  `];
        const after = index ? this.of([last, `[${last}]`, `["${last}.true", ${last}.false]`]) : null;
        const pairs = [`id: ${id}`, ...(after ? [`after: ${after}`] : []), "set: {a: [1, 2], b: }"];
        const style = this.below(5);
        if (style === 0) return `${above(pad)}${pad}- {${pairs.join(", ")}}${note()}\n`;
        if (style === 1)
          return `${pad}- {${pairs.map((each) => `\n${inner}  ${each},${note()}`).join("")}\n${inner}}\n`;
        const value = this.of([
          `set:${note()}\n`,
          `set: 'x'${note()}\n`,
          `set: two\n${inner}  lines${note()}\n`,
          `set: ${this.of(["|", ">-"])}${note()}\n${inner}    one\n\n${inner}    two\n`,
          `set:${note()}\n${inner}- 1${note()}\n${inner}- a: 1${note()}\n${inner}  b: 2\n${inner}- - x\n`,
          `set:\n${above(inner)}${inner}    a: 1${note()}\n${inner}    b:\n${inner}      - x${note()}\n`,
          depth ? `steps:${note()}\n${list(inner + this.of(["", "  "]), `${id}_`, depth - 1)}` : "set: 1\n",
        ]);
        const keys = [...pairs.slice(0, -1).map((each) => `${each}${note()}\n`), value];
        return `${above(pad)}${pad}- ${keys.map((each, at) => (at ? above(inner) + inner : "") + each).join("")}`;
      }).join("");
    const text = `${above("")}name: x${note()}\nsteps:${note()}\n${list(this.of(["", "  ", "    "]), "s", 1)}${above("")}`;
    if (this.below(6) === 0) return JSON.stringify(parse(text), null, this.of([0, 2, "\t"]));
    return this.below(4) ? text : `${text}description: last`;
  }

  change(template: Keys): unknown {
    const steps = stepsOf(template);
    if (steps.length === 0) return addStep(template, { id: "s", keys: { set: 1 } }, null).template;
    const [one, other] = [this.of(steps), this.of(steps)];
    const kind = this.below(10);
    if (kind === 0)
      return addStep(template, { id: "s0", keys: { set: this.value() } }, this.of([one.name, null])).template;
    if (kind === 1) return removeStep(template, one.name);
    if (kind === 2) return renameStep(template, one.name, this.of(["new", "no", "1", "a-b"]));
    if (kind === 3) return connect(template, one.name, other.name, this.of([undefined, "true"]));
    if (kind === 4) {
      const [from = "", route] = String(listed(one.keys.after)[0]).split(".");
      return disconnect(template, one.name.replace(/[^/]*$/, from), one.name, route);
    }
    const path: Path = [...one.list, one.index, this.of(["set", "set", "extras"])];
    for (let value = valueAt(template, path); this.below(3); value = valueAt(template, path)) {
      if (isList(value)) path.push(this.below(value.length + 1));
      else if (isKeys(value)) path.push(this.of([...Object.keys(value), "more"]));
    }
    return withValue(template, path, kind < 7 ? undefined : this.value());
  }
}

/** The lines of the entries that are gone, and of the maps and lists that have become something else. */
function removedSpans(text: string, node: ReturnType<typeof read>["root"], old: unknown, now: unknown): Span[] {
  if (isSame(old, now) || !node || !("items" in node)) return [];
  const entries = entriesOf(text, node);
  const lost = isList(old) && isList(now) ? old.length - now.length : 0;
  const name = (value: unknown) => valueAt(value, ["id"]) ?? value;
  const first = listed(old).findIndex((each, at) => !isSame(name(each), name(listed(now)[at])));
  return entries.flatMap((entry, index) => {
    const isShifted = lost !== 0 && first >= 0 && index >= first;
    const is =
      isList(old) === isList(now) ? valueAt(now, [entry.key ?? (isShifted ? index - lost : index)]) : undefined;
    if (is === undefined || (lost > 0 && index === first)) return [{ from: entry.from, to: linesEnd(text, entry) }];
    return removedSpans(text, entry.node, valueAt(old, [entry.key ?? index]), is);
  });
}

test.each([1, 2, 3, 4])(
  "edits give the value that was meant, and keep the comments (seed %i)",
  (seed) => {
    const chance = new Chance(seed);
    let made = 0;
    for (let round = 0; round < 25; round++) {
      let text = chance.text();
      for (let count = 0; count < 8; count++) {
        const { value, root, isJson } = read(text);
        let wanted: unknown;
        try {
          wanted = chance.change(value as Keys);
        } catch (error) {
          // A cycle, an edge that is not there, or an id that is taken.
          if (error instanceof Refusal) continue;
          throw error;
        }
        let result = "";
        const about = `${text}\n${JSON.stringify(wanted)}`;
        expect(() => (result = rewrite(text, () => wanted)), about).not.toThrow();
        expect(isJson ? JSON.parse(result) : parse(result), about).toEqual(wanted);
        const removed = removedSpans(text, root, value, wanted);
        for (const { 0: note, index } of text.matchAll(/# note \d+\./g)) {
          if (!removed.some(({ from, to }) => from <= index && index < to)) expect(result, about).toContain(note);
        }
        made += Number(result !== text);
        text = result;
      }
    }
    expect(made).toBeGreaterThan(100);
  },
  60_000,
);
