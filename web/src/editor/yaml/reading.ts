import { isMap, isScalar, isSeq, parseDocument, type ParsedNode } from "yaml";

import { looksLikeJson } from "./fileName";

export interface Reading {
  text: string;
  root: ParsedNode | null;
  /** Undefined if the text does not parse. */
  value: unknown;
  isJson: boolean;
}

// The server gives these keys their text as typed, so `id: 007` is not 7.
const TEXT_KEYS = new Set(
  "id after name description label key options script prompt if switch when until cwd outputKey env".split(" "),
);
const ANY_VALUE_KEYS = new Set(["set", "extras", "default", "outputSchema", "match"]);
const MOST_ALIASES = 100_000;

let last: Reading | undefined;

/** An edit reads its own result, which the screen and the next edit then need again. */
export function read(text: string): Reading {
  if (last?.text !== text) last = readAnew(text);
  return last;
}

function readAnew(text: string): Reading {
  const isJson = looksLikeJson(text);
  try {
    const options = { keepSourceTokens: true, merge: true, stringKeys: true, prettyErrors: false };
    const parsed = parseDocument(text, options);
    if (parsed.errors.length === 0) {
      keepSpellings(parsed.contents, false);
      const value: unknown = parsed.toJS({ maxAliasCount: MOST_ALIASES });
      // It throws on a value that holds itself.
      JSON.stringify(value);
      return { text, root: parsed.contents, value, isJson };
    }
  } catch {
    // An alias of nothing, or aliases without end. The server says which.
  }
  return { text, root: null, value: undefined, isJson };
}

function keepSpellings(node: unknown, isText: boolean): void {
  if (isScalar(node)) {
    if (isText && node.value !== null) node.value = node.source;
  } else if (isSeq(node)) {
    for (const item of node.items) keepSpellings(item, isText);
  } else if (isMap(node)) {
    for (const { key, value } of node.items) {
      const name = String(key);
      if (isText || !ANY_VALUE_KEYS.has(name)) keepSpellings(value, isText || TEXT_KEYS.has(name));
    }
  }
}
