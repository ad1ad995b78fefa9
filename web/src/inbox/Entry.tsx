import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

import styles from "./Entry.module.css";

interface Props {
  /** What it is called, for those who cannot see it. */
  label: string;
  icon: LucideIcon;
  title: ReactNode;
  /** A few short facts. */
  about: ReactNode;
  /** It no longer waits. */
  isOver?: boolean;
  children: ReactNode;
}

/** The frame of whatever waits for a person. Nothing in its head wraps anew as time passes, so it keeps its height. */
export function Entry({ label, icon: Icon, title, about, isOver, children }: Props) {
  return (
    <article aria-label={label} className={styles.entry} data-over={isOver || undefined}>
      <div className={styles.head}>
        <span className={styles.emblem} data-tone={isOver ? "plain" : "warn"}>
          <Icon aria-hidden />
        </span>
        <h2>{title}</h2>
        <p className={styles.about}>{about}</p>
      </div>
      {children}
    </article>
  );
}

/** An entry's last row, of one height whether it holds buttons or says what became of the entry. */
export function EntryFoot({ children }: { children: ReactNode }) {
  return <div className={styles.foot}>{children}</div>;
}
