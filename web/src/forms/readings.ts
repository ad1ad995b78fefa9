import { parseDocument, stringify } from "yaml";

import { isScalar, isUnset } from "./edits";
import { shapeOf, type Schema } from "./schema";

/** What a text means. A text that `isUnfinished` may only lack its next character, so its error waits for a blur. */
export type Reading = { value: unknown } | { error: string; isUnfinished?: boolean };

/** How a value is written in a field, and read from it. No text is no value. */
export interface Notation {
  write: (value: unknown) => string;
  read: (text: string) => Reading;
}

const PLACEHOLDER = /\{\{.+\}\}/;
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
const DURATION = /^(\d{1,15}(?:\.\d{1,6})?) ?(ms|[dhms])$/;
const UNITS = new Map(Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 }));
const NO_DURATION = { error: "Write a number and a unit, such as 90s, 10m, 24h or 7d.", isUnfinished: true };

export function asText(value: unknown): string {
  return isScalar(value) ? String(value) : "";
}

export const plainText: Notation = { write: asText, read: (text) => ({ value: text === "" ? undefined : text }) };

function trimmed(read: (text: string) => Reading, write = asText): Notation {
  return {
    write,
    read: (typed) => {
      const text = typed.trim();
      if (text === "") return { value: undefined };
      return PLACEHOLDER.test(text) ? { value: text } : read(text);
    },
  };
}

function number(schema: Schema): Notation {
  return trimmed((text) => {
    const value = Number(text);
    const error = NUMBER.test(text) && Number.isFinite(value) ? misfit(schema, value) : "Write a number.";
    return error ? { error, isUnfinished: true } : { value };
  });
}

function misfit({ type, minimum, maximum, exclusiveMinimum, exclusiveMaximum }: Schema, value: number) {
  if (type === "integer" && !Number.isInteger(value)) return "Write a whole number.";
  if (minimum !== undefined && value < minimum) return `It must be at least ${minimum}.`;
  if (maximum !== undefined && value > maximum) return `It must be at most ${maximum}.`;
  if (exclusiveMinimum !== undefined && value <= exclusiveMinimum) return `It must be more than ${exclusiveMinimum}.`;
  if (exclusiveMaximum !== undefined && value >= exclusiveMaximum) return `It must be less than ${exclusiveMaximum}.`;
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) return "It has too many digits for this field. Write it in the YAML.";
  return undefined;
}

const duration = trimmed((text) => (DURATION.test(text) ? { value: text } : NO_DURATION));

/** With a unit, or "30" on the way to "30s" would be sent as 30 ms. */
const milliseconds = trimmed(
  (text) => {
    const [, count, unit = ""] = DURATION.exec(text) ?? [];
    const size = UNITS.get(unit);
    return size === undefined ? NO_DURATION : { value: Math.round(Number(count) * size) };
  },
  (value) => {
    if (typeof value !== "number") return asText(value);
    const [unit, size] = [...UNITS].find(([, size]) => value >= size && value % size === 0) ?? ["ms", 1];
    return `${value / size}${unit}`;
  },
);

/** A text that starts with a placeholder needs no quotes here, though it does in a file. */
export const yaml: Notation = {
  write: (value) => {
    if (value === undefined || value === "") return "";
    if (typeof value === "string" && value.startsWith("{{")) return value;
    return stringify(value, { lineWidth: 0 }).replace(/(?<!\n)\n$/, "");
  },
  read: (text) => {
    if (text.trim() === "") return { value: undefined };
    if (text.startsWith("{{")) return { value: text };
    const document = parseDocument(text, { prettyErrors: false, stringKeys: true, resolveKnownTags: false });
    const [fault] = [...document.errors, ...document.warnings];
    if (fault) {
      const message = fault.code === "NON_STRING_KEY" ? "Put quotes around a placeholder" : fault.message;
      return { error: `Line ${text.slice(0, fault.pos[0]).split("\n").length}: ${message}.` };
    }
    try {
      const value: unknown = document.toJS();
      JSON.stringify(value);
      return { value };
    } catch {
      return { error: "An alias needs an earlier anchor that does not hold it. For text, put quotes around it." };
    }
  },
};

export function notationOf(schema: Schema): Notation {
  const shape = shapeOf(schema);
  if (schema["x-widget"] === "milliseconds") return milliseconds;
  if (schema["x-widget"] === "duration") return duration;
  return shape === "number" ? number(schema) : shape === "text" ? plainText : yaml;
}

/** Refuses to clear a field, and whatever `faultOf` finds. */
export function needed(
  notation: Notation,
  whenEmpty: string,
  faultOf?: (text: string) => string | undefined,
): Notation {
  return {
    write: notation.write,
    read: (text) => {
      const reading = notation.read(text);
      if ("value" in reading && isUnset(reading.value) && text.trim() === "") {
        return { error: whenEmpty, isUnfinished: true };
      }
      const error = faultOf?.(text);
      return error ? { error } : reading;
    },
  };
}

export const name: Notation = { write: asText, read: (text) => plainText.read(text.trim()) };
