import type { LucideIcon } from "lucide-react";
import { useEffect, useRef } from "react";

import type { Tone } from "../ui/Badge";
import styles from "./Outcome.module.css";

interface Props {
  icon: LucideIcon;
  tone?: Tone;
  title: string;
  /** It replaces a button that was pressed. */
  takesFocus?: boolean;
  children?: string;
}

/** What became of an entry, in two lines at most. */
export function Outcome({ icon: Icon, tone = "plain", title, takesFocus, children }: Props) {
  const shown = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (takesFocus && document.activeElement === document.body) shown.current?.focus({ preventScroll: true });
  }, [takesFocus]);
  return (
    <div ref={shown} role="status" tabIndex={-1} className={styles.outcome} data-tone={tone}>
      <Icon aria-hidden />
      <div>
        <p className={styles.title} title={title}>
          {title}
        </p>
        {children && (
          <p className="soft small" title={children}>
            {children}
          </p>
        )}
      </div>
    </div>
  );
}
