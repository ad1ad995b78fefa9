import { useId, type ReactNode } from "react";

import styles from "./Card.module.css";
import { classes } from "./classes";

interface Props {
  title?: ReactNode;
  actions?: ReactNode;
  /** No padding, for a table or a graph. */
  isFlush?: boolean;
  className?: string;
  children: ReactNode;
}

export function Card({ title, actions, isFlush, className, children }: Props) {
  const id = useId();
  return (
    <section className={classes("sheet", className)} aria-labelledby={title ? id : undefined}>
      {title && (
        <div className={styles.head}>
          <h2 id={id}>{title}</h2>
          {actions && <div className="row">{actions}</div>}
        </div>
      )}
      {isFlush ? children : <div className={styles.body}>{children}</div>}
    </section>
  );
}

/** Names with their values. One whose value is null, undefined or false is left out. */
export function Facts({ facts, className = styles.facts }: { facts: Record<string, ReactNode>; className?: string }) {
  return (
    <dl className={className}>
      {Object.entries(facts)
        .filter(([, value]) => value !== null && value !== undefined && value !== false)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
