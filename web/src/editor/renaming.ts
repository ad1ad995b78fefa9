/** Renames a step, with the edges, placeholders and expressions that name it. */

import { pathOf, siblingsOf, stepNamed, stepsOf, withEdgesFrom, type Step } from "./steps";
import { isKeys, isList, listed, Refusal, valueAt, withValue, type Keys } from "./yaml/values";

/** Finds the step among the parts of a name such as `$steps.build.status`. Gives its position, or -1. */
type Finder = (parts: string[]) => number;

const WORD = String.raw`[\p{L}\p{N}_]`;
const PART = String.raw`[\p{L}\p{N}_$-]+`;
const PLACEHOLDER = new RegExp(String.raw`\\\{\{|(\{\{[ \t]*)(${PART}(?:\.${PART})*)(?=\??[ \t]*\}\})`, "gu");
const BARE = new RegExp(String.raw`^(\s*)(${PART}(?:\.${PART})*)(?=\??\s*$)`, "u");
const MEMBER = String.raw`\.${WORD}+|\[(?:"[^"]*"|'[^']*'|\d+)\]`;
// Quoted text, filters and tests come first, so that no name is found in them.
const NOT_A_NAME = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?:\||\.|\bis\s+(?:not\s)?)\s*${WORD}+|${WORD}+(?=\(|=(?!=))\(?`;
const IN_EXPRESSION = new RegExp(`${NOT_A_NAME}|(${WORD}+(?:${MEMBER})*)`, "gu");
const RESERVED = "item index iteration previous and or not in is if else true false none True False None".split(" ");
// Bodies read these keys by default.
const READ_BY_DEFAULT = ["space_id", "content", "consolidated_findings"];

export function renameStep(template: Keys, name: string, id: string): unknown {
  const step = stepNamed(template, name);
  if (id === step.id) return template;
  if (!/^[\p{L}\p{N}_-]{1,200}$/u.test(id)) throw new Refusal("An id may hold only letters, digits, _ and -.");
  if (siblingsOf(template, step).some((each) => each.id === id)) throw new Refusal(`Another step has the id "${id}".`);

  const steps = stepsOf(template);
  const keepsKey = "outputKey" in step.keys || mustKeepKey(template, steps, step, id);
  let result: unknown = template;
  for (const reader of steps) {
    const find = finder(steps, step, reader, keepsKey);
    for (const [key, value] of Object.entries(reader.keys)) {
      const renamed = key === "steps" ? value : inKey(key, value, find, id);
      if (JSON.stringify(renamed) !== JSON.stringify(value))
        result = withValue(result, [...pathOf(reader), key], renamed);
    }
  }
  result = withValue(
    result,
    step.list,
    withEdgesFrom(result as Keys, step, (edge) => [id + edge.slice(step.id.length)]),
  );
  if (keepsKey && !("outputKey" in step.keys)) result = withValue(result, [...pathOf(step), "outputKey"], step.id);
  return withValue(result, [...pathOf(step), "id"], id);
}

function writtenKey(step: Step): unknown {
  return "outputKey" in step.keys ? step.keys.outputKey : step.id;
}

function isAround(outer: Step, inner: Step): boolean {
  return outer.groups.every((group, depth) => inner.groups[depth]?.name === group.name);
}

/** Where the old or the new name means something else too, the output stays under the old one. */
function mustKeepKey(template: Keys, steps: Step[], step: Step, id: string): boolean {
  const others = steps.filter((each) => each.name !== step.name && (isAround(each, step) || isAround(step, each)));
  const names = others.flatMap((each) => [
    writtenKey(each),
    each.keys.itemKey,
    ...listed(each.keys.inputKeys),
    ...["indexKey", "previousKey"].map((key) => valueAt(each.keys, ["repeat", key])),
    ...["switchKey", "iterableKey"].map((key) => valueAt(each.keys, ["extras", key])),
    ...JSON.stringify(valueAt(each.keys, ["extras", "predicate"]) ?? "").split(/[".]/),
  ]);
  const inputs = listed(template.inputs).map((each) => valueAt(each, ["key"]));
  return [...names, ...inputs, ...RESERVED, ...READ_BY_DEFAULT].some((each) => each === step.id || each === id);
}

function finder(steps: Step[], step: Step, reader: Step, keepsKey: boolean): Finder {
  const outside = step.groups.findIndex((group, depth) => reader.groups[depth]?.name !== group.name);
  const shared = outside < 0 ? step.groups.length : outside;
  const isHidden = steps.some(
    (each) => each.id === step.id && each.groups.length > shared && each.name !== step.name && isAround(each, reader),
  );
  const keysFrom = (depth: number) => step.groups.slice(depth).map(writtenKey);
  // From outside, a group's steps are members of its output. So they are of a loop's last round.
  const ways = step.groups.flatMap((group, depth) => {
    const sees = "repeat" in group.keys && (depth < shared || group.name === reader.name);
    return sees ? [[valueAt(group.keys, ["repeat", "previousKey"]) ?? "previous", ...keysFrom(depth + 1)]] : [];
  });
  if (!isHidden || outside >= 0) ways.push(keysFrom(shared));
  if (step.list[0] === "finally" && reader.list[0] !== "finally") return () => -1;

  return (parts) => {
    if (/^[$_]steps$/.test(parts[0] ?? "")) return outside < 0 && !isHidden && parts[1] === step.id ? 1 : -1;
    const start = /^[$_]state$/.test(parts[0] ?? "") ? 1 : 0;
    for (const way of ways) {
      let at = start;
      // The output of a group with forEach is a list.
      if (!way.every((key) => parts[at++] === key && (!/^\d+$/.test(parts[at] ?? "") || ++at))) continue;
      if (/^_(step|item)Errors$/.test(parts[at] ?? "") && parts[at + 1] === step.id) return at + 1;
      if (!keepsKey && parts[at] === step.id) return at;
    }
    return -1;
  };
}

function inKey(key: string, value: unknown, find: Finder, id: string): unknown {
  if (isList(value)) return value.map((each) => inKey("", each, find, id));
  if (isKeys(value)) {
    const inner = (name: string) => (key === "repeat" && name === "until" ? "if" : "");
    return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, inKey(inner(name), each, find, id)]));
  }
  if (typeof value !== "string") return value;
  if (["if", "when", "switch"].includes(key)) return inExpression(value, find, id);
  const pattern = key === "forEach" && !value.includes("{{") ? BARE : PLACEHOLDER;
  return value.replace(pattern, (whole, opening: string, name: string | undefined) => {
    const parts = name?.split(".") ?? [];
    const at = find(parts);
    return at < 0 ? whole : opening + parts.with(at, id).join(".");
  });
}

function inExpression(expression: string, find: Finder, id: string): string {
  const isName = /^[\p{L}_][\p{L}\p{N}_]*$/u.test(id);
  return expression.replace(IN_EXPRESSION, (whole, name: string | undefined) => {
    const pieces = name?.match(new RegExp(`^${WORD}+|${MEMBER}`, "gu")) ?? [];
    const at = find(pieces.map((piece) => piece.replace(/^\.|^\[["']?|["']?\]$/g, "")));
    if (at < 0) return whole;
    const asMember = isName ? `.${id}` : `["${id}"]`;
    return [...pieces].with(at, at > 0 ? asMember : isName ? id : `_state${asMember}`).join("");
  });
}
