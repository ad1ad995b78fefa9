import type { Schemas } from "../api/client";

export type Input = Schemas["InputDefinition"];
export type Values = ReadonlyMap<string, unknown>;
/** What a person has typed, for the fields that they have touched. */
export type Edits = ReadonlyMap<string, string>;
export type Reading = { value: unknown } | { error: string };

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const MOST_DOLLARS = 1e9;

export function hasDefault(input: Input): boolean {
  return input.default !== undefined && input.default !== null;
}

/** A run takes inputs that its template does not declare. These get fields too. */
export function withUndeclared(declared: readonly Input[], given: Values): Input[] {
  const others = [...given].filter(([key]) => !declared.some((input) => input.key === key));
  return [
    ...declared,
    ...others.map(([key, value]): Input => ({ key, type: typeof value === "string" ? "text" : "json" })),
  ];
}

/** What its field shows until it is touched. */
export function startingText(input: Input, given: Values): string {
  const value = given.get(input.key) ?? input.default;
  if (value === undefined || value === null) return input.type === "boolean" && input.required ? "false" : "";
  const text = typeof value === "string" && input.type !== "json" ? value : JSON.stringify(value, null, 2);
  return input.type === "boolean" ? String(/^(true|yes|on|1)$/i.test(text.trim())) : text;
}

/** The value is undefined for an input that is left out. */
export function read(input: Input, text: string): Reading {
  const { type = "text" } = input;
  if (type === "text" || type === "multiline") {
    if (text === "" && input.required) return { error: "This is required." };
    // Left out, it would get the default that has just been deleted.
    return { value: text === "" && !hasDefault(input) ? undefined : text };
  }
  const bare = text.trim();
  if (bare === "") return input.required && !hasDefault(input) ? { error: "This is required." } : { value: undefined };
  if (type === "json") return readJson(bare);
  if (type === "boolean") return { value: bare === "true" };
  if (type === "repo") return { value: bare };
  if (type === "select") return input.options?.includes(text) ? { value: text } : { error: "Choose one of the list." };
  if (!NUMBER.test(bare) || !Number.isFinite(Number(bare))) return { error: "Give a number, such as 42 or 0.5." };
  // The server reads a number from text too, and keeps the digits that a browser would round.
  return { value: Math.abs(Number(bare)) > Number.MAX_SAFE_INTEGER ? bare : Number(bare) };
}

export function readJson(text: string): Reading {
  try {
    const value: unknown = JSON.parse(text, (_, member: unknown) => {
      if (typeof member === "number" && Math.abs(member) > Number.MAX_SAFE_INTEGER) throw new RangeError();
      return member;
    });
    return { value };
  } catch (error) {
    if (error instanceof RangeError)
      return { error: "It holds a number that a browser would round. Put it in quotes." };
    return { error: `Give JSON, such as ["a", "b"]. ${(error as Error).message}.` };
  }
}

/** `values` is for a new run, and `changes` for a fork, in which null takes a value away. */
export function readAll(inputs: readonly Input[], given: Values, edits: Edits) {
  const values = new Map<string, unknown>();
  const changes = new Map<string, unknown>();
  const errors = new Map<string, string>();
  for (const input of inputs) {
    const { key } = input;
    const starting = startingText(input, given);
    const text = edits.get(key) ?? starting;
    if (text === starting && (given.has(key) || hasDefault(input))) {
      if (given.has(key)) values.set(key, given.get(key));
      continue;
    }
    const reading = read(input, text);
    if ("error" in reading) errors.set(key, reading.error);
    else if (reading.value !== undefined) {
      values.set(key, reading.value);
      changes.set(key, reading.value);
    } else if (given.has(key)) changes.set(key, null);
  }
  return { values: Object.fromEntries(values), changes: Object.fromEntries(changes), errors };
}

export function readDollars(text: string): { usd?: number; error?: string } {
  const bare = text.trim().replace(/^\$\s*/, "");
  if (bare === "") return {};
  const usd = Number(bare);
  return NUMBER.test(bare) && usd >= 0 && usd <= MOST_DOLLARS ? { usd } : { error: "Give dollars, such as 2.50." };
}
