/** Completes keys, their choices and step ids. A text that is being typed seldom parses, so this goes by indentation. */

import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import type { Text } from "@codemirror/state";

import type { Step } from "../steps";
import { isKeys, listed, valueAt, type Keys } from "../yaml/values";

export interface Known {
  schema: unknown;
  template: unknown;
  /** Those of the same list as the step at the cursor, without it. */
  others: Step[];
}

export function complete(context: CompletionContext, known: Known): CompletionResult | null {
  const line = context.state.doc.lineAt(context.pos);
  const word = context.matchBefore(/[\p{L}\p{N}_.$-]*/u)?.text.replace(/^-$/, "") ?? "";
  const before = line.text.slice(0, context.pos - line.from - word.length);
  const isAsked = word !== "" || context.explicit || /(?:\{\{|: )$/.test(before);
  const options = isAsked && !/(?:^|\s)#/.test(before) ? optionsAt(context.state.doc, line.number, before, known) : [];
  return options.length > 0 ? { from: context.pos - word.length, options, validFor: /^[\w.$-]*$/ } : null;
}

function optionsAt(doc: Text, line: number, before: string, { schema, template, others }: Known): Completion[] {
  if (/\{\{\s*$/.test(before)) {
    const inputs = listed(valueAt(template, ["inputs"])).map((each) => valueAt(each, ["key"]));
    return labelled([...others.map(({ id, keys }) => ("outputKey" in keys ? keys.outputKey : id)), ...inputs]);
  }
  const { path, isKey } = placeOf(doc, line, before);
  if (path.at(-1) === "after") return labelled(others.map(({ id }) => id));
  const forms = path.reduce(
    (found, key) => found.flatMap((form) => formsOf(valueAt(form, ["properties", key]), schema)),
    formsOf(schema, schema),
  );
  const choices = forms.flatMap((form) => [
    ...listed(form.enum),
    ...(path.at(-1) === "bodyKey" ? listed(form.examples) : []),
  ]);
  if (!isKey) return labelled(forms.some((form) => form.type === "boolean") ? ["true", "false"] : choices);
  const keys = new Map(forms.flatMap((form) => (isKeys(form.properties) ? Object.entries(form.properties) : [])));
  const named = [...keys].map(([key, each]) => {
    const info = valueAt(each, ["description"]);
    return { label: key, apply: `${key}: `, info: typeof info === "string" ? info.replaceAll("`", "") : undefined };
  });
  return [...named, ...labelled(choices)];
}

function labelled(names: unknown[]): Completion[] {
  return [...new Set(names)].flatMap((label) => (typeof label === "string" ? [{ label }] : []));
}

/** The keys around the cursor, and whether another would stand there. */
function placeOf(doc: Text, line: number, before: string): { path: string[]; isKey: boolean } {
  const path: string[] = [];
  let column = /^[ -]*/.exec(before)?.[0].length ?? 0;
  for (let number = line - 1; number > 0 && column > 0; number--) {
    const [, lead, key] = /^([ -]*)(\w+):/.exec(doc.line(number).text) ?? [];
    if (lead === undefined || key === undefined || lead.length >= column) continue;
    path.unshift(key);
    column = lead.length;
  }
  // For the line and each bracket that is open on it, the key whose value is being written.
  const open: { key?: string; isList?: boolean }[] = [{}];
  for (const [token, key] of before.matchAll(/"[^"]*"|'[^']*'|(\w+):(?=\s)|[[\]{},]/g)) {
    const inner = open.at(-1) ?? {};
    if (key !== undefined) inner.key ??= key;
    else if (token === "[" || token === "{") open.push({ isList: token === "[" });
    else if (open.length > 1 && token === ",") delete inner.key;
    else if (open.length > 1 && token.length === 1) open.pop();
  }
  const inner = open.at(-1) ?? {};
  const isKey = inner.key === undefined && !inner.isList && /(?:^[ -]*|[{,]\s*)$/.test(before);
  return { path: [...path, ...open.flatMap(({ key }) => key ?? [])], isKey };
}

/** A schema with all that it refers to or chooses among, and the schemas of its items. */
function formsOf(schema: unknown, root: unknown): Keys[] {
  if (!isKeys(schema)) return [];
  const referred = typeof schema.$ref === "string" ? valueAt(root, schema.$ref.split("/").slice(1)) : undefined;
  const parts = [referred, schema.items, schema.then, ...listed(schema.anyOf), ...listed(schema.allOf)];
  return [schema, ...parts.flatMap((part) => formsOf(part, root))];
}
