import { memo, useDeferredValue } from "react";

import type { Chunk } from "./chunks";
import styles from "./Log.module.css";
import { marked, type Piece } from "./marks";
import { paint, type Painted, type Span } from "./terminal";

const paintings = new WeakMap<Chunk, Painted & { carriedIn: string }>();

function painted(chunks: readonly Chunk[]): { key: number; spans: Span[] }[] {
  let carriedIn = "";
  return chunks.map((chunk) => {
    const known = paintings.get(chunk);
    const painting = known?.carriedIn === carriedIn ? known : { ...paint(carriedIn + chunk.text), carriedIn };
    paintings.set(chunk, painting);
    carriedIn = painting.carry;
    return { key: chunk.key, spans: painting.spans };
  });
}

/** One element for a chunk, not for a line, so that a million short lines cost no more than a few long ones. */
export function Blocks({ chunks, sought }: { chunks: readonly Chunk[]; sought: string }) {
  const toMark = useDeferredValue(sought);
  return painted(chunks).map(({ key, spans }) => <Block key={key} spans={spans} sought={toMark} />);
}

const Block = memo(function Block({ spans, sought }: { spans: Span[]; sought: string }) {
  return <pre>{marked(spans, sought).map(shown)}</pre>;
});

function shown({ text, colour, isBold, isAnchor, isHeading, mark }: Piece, index: number) {
  if (isAnchor) return <span key={index} data-anchor />;
  if (isHeading) {
    return (
      <span key={index} className={styles.heading}>
        {text}
      </span>
    );
  }
  if (!colour && !isBold && !mark) return text;
  const Tag = mark ? "mark" : "span";
  return (
    <Tag
      key={index}
      data-colour={colour}
      aria-current={mark === "chosen" || undefined}
      className={isBold ? styles.bold : undefined}
    >
      {text}
    </Tag>
  );
}
