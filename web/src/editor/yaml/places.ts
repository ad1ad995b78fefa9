/** Where the parts of a document stand in its text, whose lines all end in a line feed. */

import { isCollection, isMap, isScalar, type ParsedNode, type YAMLMap, type YAMLSeq } from "yaml";

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

export interface Span {
  from: number;
  to: number;
}

export interface Splice extends Span {
  insert: string;
}

/** One member of a map or a list, from its key or its dash to the end of its value. */
export interface Entry extends Span {
  key: string | null;
  node: ParsedNode | null;
  /** Just after its colon or its dash. */
  mark: number;
}

export function entriesOf(text: string, collection: Collection): Entry[] {
  if (isMap(collection)) {
    return collection.items.map(({ key, value, srcToken }) => {
      const mark = (srcToken?.sep?.find((each) => each.type === "map-value-ind")?.offset ?? key.range[1] - 1) + 1;
      const name = isScalar(key) ? key.source : "";
      return { key: name, node: value, from: key.range[0], mark, to: endOf(text, value, mark) };
    });
  }
  const token = collection.srcToken;
  const leads = token?.type === "block-seq" ? token.items.flatMap((item) => item.start) : [];
  const dashes = leads.filter((each) => each.type === "seq-item-ind");
  return collection.items.map((node, index) => {
    const dash = dashes[index]?.offset;
    const mark = dash === undefined ? node.range[0] : dash + 1;
    return { key: null, node, from: dash ?? mark, mark, to: endOf(text, node, mark) };
  });
}

/** The parser's own range of a block takes in the comments and blank lines after it. */
function endOf(text: string, node: ParsedNode | null, otherwise: number): number {
  if (node === null || node.range[0] === node.range[1]) return otherwise;
  if (isCollection(node) && !node.flow) return entriesOf(text, node).at(-1)?.to ?? otherwise;
  return text[node.range[1] - 1] === "\n" ? node.range[1] - 1 : node.range[1];
}

export function lineStart(text: string, at: number): number {
  return at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1;
}

/** Where the next line starts. */
export function nextLine(text: string, at: number): number {
  return text.indexOf("\n", at) + 1 || text.length;
}

export function columnOf(text: string, at: number): number {
  return at - lineStart(text, at);
}

export function startsLine(text: string, at: number): boolean {
  return text.slice(lineStart(text, at), at).trim() === "";
}

/** Where a match of a sticky pattern ends, or `at` without one. */
export function past(text: string, at: number, pattern: RegExp): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : at;
}
