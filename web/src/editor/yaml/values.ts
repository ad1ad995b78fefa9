/** Plain values, as a template's text gives them. Nothing here changes what it is given. */

export type Path = (string | number)[];
export type Keys = Record<string, unknown>;

/** An edit that cannot be made. Its message says why, and what to do. */
export class Refusal extends Error {}

export function isKeys(value: unknown): value is Keys {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

/** For a key where a single entry needs no brackets. */
export function listed(value: unknown): unknown[] {
  return isList(value) ? value : value === undefined || value === null ? [] : [value];
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce((parent, key) => {
    const holds = typeof parent === "object" && parent !== null && Object.hasOwn(parent, key);
    return holds ? (parent as Keys)[key] : undefined;
  }, value);
}

/** `undefined` removes. Maps and lists on the way are made as needed. */
export function withValue(parent: unknown, path: Path, value: unknown): unknown {
  const [key, ...rest] = path;
  if (key === undefined) return value;
  if (value === undefined && valueAt(parent, path) === undefined) return parent;
  const member = withValue(valueAt(parent, [key]), rest, value);
  if (typeof key === "number") {
    return member === undefined ? listed(parent).toSpliced(key, 1) : listed(parent).toSpliced(key, 1, member);
  }
  const entries = Object.entries({ ...(isKeys(parent) ? parent : {}), [key]: member });
  return Object.fromEntries(entries.filter((entry) => entry[1] !== undefined));
}

/** The order of a map's keys does not count. */
export function isSame(one: unknown, other: unknown): boolean {
  if (one === other || Object.is(one, other)) return true;
  if (isList(one)) return isList(other) && one.length === other.length && one.every((v, i) => isSame(v, other[i]));
  if (!isKeys(one) || !isKeys(other)) return false;
  const keys = Object.keys(one);
  return keys.length === Object.keys(other).length && keys.every((key) => isSame(one[key], valueAt(other, [key])));
}
