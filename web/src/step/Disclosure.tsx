import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";

import styles from "./Disclosure.module.css";

interface Props {
  title: string;
  note?: ReactNode;
  badge?: ReactNode;
  /** Mounted only while it is open. */
  children: ReactNode;
}

export function Disclosure({ title, note, badge, children }: Props) {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <div className={styles.disclosure}>
      <button type="button" aria-expanded={isOpen} className={styles.head} onClick={() => setIsOpen(!isOpen)}>
        <ChevronRight aria-hidden />
        <span className={`mono clipped ${styles.title}`}>{title}</span>{" "}
        <span className={`soft small clipped ${styles.note}`}>{note}</span> {badge}
      </button>
      {isOpen && <div className={styles.inside}>{children}</div>}
    </div>
  );
}
