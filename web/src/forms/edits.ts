import type { Change, Path } from "./contract";

/** A value of any shape, and the way to change it. The paths of `edit` start at the value. */
export interface Slot {
  value: unknown;
  edit: Change;
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

export function isList(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

export function isScalar(value: unknown): value is string | number | boolean {
  return ["string", "number", "boolean"].includes(typeof value);
}

export function isUnset(value: unknown): value is null | undefined {
  return value === undefined || value === null;
}

export function isRemoval(path: Path, value: unknown): boolean {
  return path.length === 0 && value === undefined;
}

export function keysOf(value: unknown): string[] {
  return isMap(value) ? Object.keys(value) : [];
}

export function memberOf(map: unknown, key: string): unknown {
  return isMap(map) && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** One key of a map. The map comes with its first key, and goes with its last. */
export function member({ value: map, edit }: Slot, key: string): Slot {
  return {
    value: memberOf(map, key),
    edit: (path, value) => {
      const keys = keysOf(map);
      if (isRemoval(path, value)) {
        if (keys.includes(key)) edit(keys.length === 1 ? [] : [key], undefined);
      } else if (keys.length > 0) edit([key, ...path], value);
      else edit([], { [key]: value });
    },
  };
}

/** For a value whose key must stay when it is cleared. */
export function keeping({ value, edit }: Slot, blank: unknown): Slot {
  return { value, edit: (path, next) => edit(path, isRemoval(path, next) ? blank : next) };
}

/** A step or a template, which stays although it has no key left. */
export function root(value: unknown, onChange: Change): Slot {
  return {
    value,
    edit: (path, next) => {
      if (path.length > 0 || !isMap(value)) onChange(path, next);
      else for (const key of keysOf(next ?? value)) onChange([key], memberOf(next, key));
    },
  };
}

/** One item of a list, or with the list's length a new one. A name that stands for a list of one stays a name. */
export function item({ value: list, edit }: Slot, index: number, takesOne: boolean): Slot {
  const items = itemsOf(list);
  return {
    value: items[index],
    edit: (path, value) => {
      if (isRemoval(path, value)) {
        if (index < items.length) edit(items.length === 1 ? [] : [index], undefined);
      } else if (isList(list) && items.length > 0) edit([index, ...path], value);
      else if (index > 0) edit([], [...items, value]);
      else edit([], takesOne ? value : [value]);
    },
  };
}

export function itemsOf(value: unknown): unknown[] {
  return isList(value) ? value : isUnset(value) ? [] : [value];
}

/** Shows a short form as the map that it stands for, and writes that map out with the first change. */
export function spelledOut({ edit }: Slot, map: unknown): Slot {
  return { value: map, edit: (path, value) => edit([], withValue(map, path, value)) };
}

function withValue(whole: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  return { ...(isMap(whole) && whole), [key]: withValue(memberOf(whole, String(key)), rest, value) };
}
