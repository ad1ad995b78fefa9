/** Where a new key goes, so that a template that forms made reads like one that was typed. */

import { withValue, type Keys, type Path } from "./yaml/values";

const OTHERS = "*";
export const TEMPLATE_ORDER = [
  "$schema",
  "id",
  "name",
  "description",
  "inputs",
  "triggers",
  OTHERS,
  "steps",
  "finally",
];
export const STEP_ORDER = ["id", "after", OTHERS, "steps"];

/** As `withValue`. Keys that are there keep their places. */
export function withValueInOrder(keys: Keys, path: Path, value: unknown, order: string[]): Keys {
  const rank = (key: string) => order.indexOf(order.includes(key) ? key : OTHERS);
  const changed = withValue(keys, path, value) as Keys;
  const key = String(path[0]);
  if (Object.hasOwn(keys, key) || !Object.hasOwn(changed, key)) return changed;
  const entries = Object.entries(keys);
  const place = entries.findLastIndex(([each]) => rank(each) <= rank(key)) + 1;
  return Object.fromEntries(entries.toSpliced(place, 0, [key, changed[key]]));
}
