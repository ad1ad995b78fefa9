import { ANCHOR, overwritten } from "./terminal";

/** Some bytes of a log, without what has been overwritten. The chunks of a window touch. */
export interface Chunk {
  /** It stays the same as the chunk grows. */
  key: number;
  offset: number;
  end: number;
  text: string;
}

export const CHUNK_BYTES = 16_384;

export function chunkOf({ offset, end, text }: Omit<Chunk, "key">, isAnchored = false): Chunk {
  return { key: offset, offset, end, text: overwritten((isAnchored ? ANCHOR : "") + text.replaceAll(ANCHOR, "")) };
}

export function appended(chunks: readonly Chunk[], next: Chunk): Chunk[] {
  const last = chunks.at(-1);
  const both = last && joined(last, next, last.key);
  return both ? [...chunks.slice(0, -1), both] : [...chunks, next];
}

export function prepended(chunks: readonly Chunk[], previous: Chunk): Chunk[] {
  const first = chunks[0];
  const both = first && joined(previous, first, first.key);
  return both ? [both, ...chunks.slice(1)] : [previous, ...chunks];
}

/** Small chunks become one. So do those that share a line, unless that line is very long. */
function joined(earlier: Chunk, later: Chunk, key: number): Chunk | null {
  const text = overwritten(earlier.text + later.text);
  const most = earlier.text.endsWith("\n") ? CHUNK_BYTES : 3 * CHUNK_BYTES;
  return text.length > most ? null : { key, offset: earlier.offset, end: later.end, text };
}
