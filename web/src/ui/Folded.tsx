import { ChevronDown, ChevronUp } from "lucide-react";
import { useId, useLayoutEffect, useRef, useState, type ReactNode } from "react";

import { Button } from "./Button";
import styles from "./Folded.module.css";

const FOLDED_PX = 220;
/** Folding away less than this would hide no more than its button takes. */
const SLACK_PX = 60;

/** Shows the start of something tall, with a button for the rest. `what` names it, as in "prompt". */
export function Folded({ what, children }: { what: string; children: ReactNode }) {
  const content = useRef<HTMLDivElement>(null);
  const id = useId();
  const [isTall, setIsTall] = useState(false);
  const [isOpen, setIsOpen] = useState(false);
  useLayoutEffect(() => {
    const measured = content.current;
    if (!measured) return;
    const measure = () => setIsTall(measured.offsetHeight > FOLDED_PX + SLACK_PX);
    const observer = new ResizeObserver(measure);
    observer.observe(measured);
    measure();
    return () => observer.disconnect();
  }, []);
  const isFolded = isTall && !isOpen;
  return (
    <div className={styles.whole}>
      <div
        id={id}
        className={isFolded ? styles.folded : undefined}
        style={{ maxHeight: isOpen ? undefined : FOLDED_PX + (isTall ? 0 : SLACK_PX) }}
        // The keyboard must not reach a link that cannot be seen.
        onFocus={(event) => event.target.matches(":focus-visible") && setIsOpen(true)}
      >
        <div ref={content}>{children}</div>
      </div>
      {isTall && (
        <Button
          isSmall
          icon={isOpen ? ChevronUp : ChevronDown}
          aria-expanded={isOpen}
          aria-controls={id}
          onClick={() => setIsOpen(!isOpen)}
        >
          {isOpen ? "Show less" : `Show the whole ${what}`}
        </Button>
      )}
    </div>
  );
}
