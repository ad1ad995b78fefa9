/** Between places in the text, and the steps that stand there. */

import { isCollection, type ParsedNode } from "yaml";

import type { Schemas } from "../api/client";
import { pathOf, stepsOf, type Step } from "./steps";
import { entriesOf, type Entry, type Span } from "./yaml/places";
import type { Reading } from "./yaml/reading";
import type { Path } from "./yaml/values";

export type PlacedStep = Step & Span & { node: ParsedNode | null };

export interface PlacedProblem extends Pick<Schemas["Problem"], "severity" | "line" | "message"> {
  step?: string;
  /** From its step on, or with none from the template. */
  path?: Path;
}

/** In the order of the text, with a group before its members. A step that an alias brings in has the alias's place. */
export function placedSteps({ text, root, value }: Reading): PlacedStep[] {
  const known = new Map<unknown, Entry[]>();
  const entryAt = (path: Path) => {
    let entry: Entry = { key: null, node: root, from: 0, to: 0, mark: 0 };
    for (const key of path) {
      if (!isCollection(entry.node)) break;
      const entries = known.get(entry.node) ?? entriesOf(text, entry.node);
      known.set(entry.node, entries);
      entry = (typeof key === "number" ? entries[key] : entries.find((each) => each.key === key)) ?? entry;
    }
    return entry;
  };
  return stepsOf(value).map((step) => {
    const { from, to, node } = entryAt(pathOf(step));
    return { ...step, from, to, node };
  });
}

/** The innermost step at a position, or failing that on its line. */
export function stepAt(steps: PlacedStep[], at: number, line: Span): PlacedStep | undefined {
  const onLine = steps.filter(({ from, to }) => from <= line.to && to >= line.from);
  const innermost = onLine.filter((each) => !onLine.some((other) => other.groups.at(-1)?.name === each.name));
  return innermost.find(({ from, to }) => from <= at && at <= to) ?? innermost[0];
}

export function placedProblems(reading: Reading, problems: Schemas["Problem"][]): PlacedProblem[] {
  const steps = placedSteps(reading);
  const starts = [0, ...Array.from(reading.text.matchAll(/\n/g), (match) => match.index + 1)];
  return problems.map(({ severity, line, message }) => {
    const from = starts[(line ?? 0) - 1];
    if (line === null || from === undefined) return { severity, line, message };
    const span = { from, to: (starts[line] ?? Infinity) - 1 };
    const onLine = steps.filter((each) => each.from <= span.to && each.to >= from);
    const step = onLine.findLast((each) => message.includes(`step "${each.id}"`)) ?? stepAt(steps, from, span);
    const path = pathOn(reading.text, step ? step.node : reading.root, span);
    // A key that is missing has no line.
    const missing = step && /^step "[^"]*": ([\w.]+) is missing/.exec(message)?.[1];
    if (missing) return { severity, line, message, step: step.name, path: missing.split(".") };
    // What concerns a whole step is reported on its first line.
    const isWhole = step !== undefined && step.from >= from && !message.includes(String(path[0]));
    return { severity, line, message, step: step?.name, path: isWhole ? undefined : path };
  });
}

/** As deep as one entry alone is on that line. */
function pathOn(text: string, node: ParsedNode | null, line: Span): Path {
  const entries = isCollection(node) ? entriesOf(text, node) : [];
  const [entry, another] = entries.filter(({ from, to }) => from <= line.to && to >= line.from);
  return !entry || another ? [] : [entry.key ?? entries.indexOf(entry), ...pathOn(text, entry.node, line)];
}
