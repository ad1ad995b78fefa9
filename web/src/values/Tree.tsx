import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";

import { LongText } from "./LongText";
import { entriesOf, glimpseOf, isContainer, MOST_ROWS, rangesOf, sizeOf, summaryOf, type Container } from "./shapes";
import styles from "./Tree.module.css";

/** A member of the value starts unfolded if it and its siblings are this few. */
const FEW = 12;
const LONGEST_INLINE = 200;
const LONGEST_UNFOLDED = 2000;

interface BranchesProps {
  of: Container;
  depth: number;
  start?: number;
  stop?: number;
}

export function Branches({ of, depth, start = 0, stop = sizeOf(of) }: BranchesProps) {
  if (stop === 0) return <Scalar value={of} />;
  if (stop - start > MOST_ROWS) {
    return rangesOf(start, stop).map(([first, end]) => (
      <Fold key={first} name={`${first.toLocaleString("en")} to ${(end - 1).toLocaleString("en")}`}>
        {() => <Branches of={of} depth={depth + 1} start={first} stop={end} />}
      </Fold>
    ));
  }
  return entriesOf(of, start, stop).map(([name, value]) => (
    <Member key={name} name={name} value={value} depth={depth} isAmongFew={depth === 0 && stop <= FEW} />
  ));
}

function Member(props: { name: string; value: unknown; depth: number; isAmongFew: boolean }) {
  const { value, depth, isAmongFew } = props;
  const name = props.name.length > LONGEST_INLINE ? `${props.name.slice(0, LONGEST_INLINE)}…` : props.name || '""';
  if (isContainer(value) && sizeOf(value) > 0) {
    return (
      <Fold name={name} value={value} startsOpen={isAmongFew && sizeOf(value) <= FEW}>
        {() => <Branches of={value} depth={depth + 1} />}
      </Fold>
    );
  }
  if (typeof value === "string" && (value.length > LONGEST_INLINE || value.includes("\n"))) {
    return (
      <Fold name={name} value={value} startsOpen={isAmongFew && value.length <= LONGEST_UNFOLDED}>
        {() => <LongText text={value} />}
      </Fold>
    );
  }
  return (
    <div className={styles.leaf}>
      <span className={styles.name}>{name}</span> <Scalar value={value} />
    </div>
  );
}

function Fold(props: { name: string; value?: unknown; startsOpen?: boolean; children: () => ReactNode }) {
  const { name, value, children } = props;
  const [isOpen, setIsOpen] = useState(props.startsOpen ?? false);
  return (
    <div>
      <button type="button" aria-expanded={isOpen} className={styles.fold} onClick={() => setIsOpen(!isOpen)}>
        <ChevronRight aria-hidden />
        <span className={styles.name}>{name}</span>{" "}
        {value !== undefined && <span className="soft clipped">{isOpen ? summaryOf(value) : glimpseOf(value)}</span>}
      </button>
      {isOpen && <div className={styles.inside}>{children()}</div>}
    </div>
  );
}

/** Text keeps its quotes, so that "1" is told from 1 without colour. */
export function Scalar({ value }: { value: unknown }) {
  return (
    <span className={styles.scalar} data-type={typeof value}>
      {typeof value === "string" ? `"${value}"` : JSON.stringify(value ?? null)}
    </span>
  );
}
