import { useState } from "react";

import { Button } from "../ui/Button";
import { CopyButton } from "../ui/CopyButton";
import { Markdown } from "../ui/Markdown";
import { LongText } from "./LongText";
import { isContainer, mayBeMarkdown, summaryOf } from "./shapes";
import { Branches, Scalar } from "./Tree";
import styles from "./Value.module.css";

/** Any JSON value, of any size. Only what is unfolded is rendered. */
export function Value({ value, label }: { value: unknown; label: string }) {
  const [isMarkdown, setIsMarkdown] = useState(false);
  const isText = typeof value === "string";
  return (
    <div role="group" aria-label={label} className={styles.value}>
      <div className={styles.head}>
        <span className={styles.label} title={label}>
          {label}
        </span>
        <span className={styles.summary}>{summaryOf(value)}</span>
        {isText && mayBeMarkdown(value) && (
          <Button variant="quiet" isSmall aria-pressed={isMarkdown} onClick={() => setIsMarkdown(!isMarkdown)}>
            Markdown
          </Button>
        )}
        <CopyButton what={label} text={() => (isText ? value : JSON.stringify(value ?? null, null, 2))} />
      </div>
      <div className={styles.body}>
        {isText && value !== "" ? (
          <LongText text={value}>{isMarkdown ? (part) => <Markdown text={part} /> : undefined}</LongText>
        ) : isContainer(value) ? (
          <Branches of={value} depth={0} />
        ) : (
          <Scalar value={value} />
        )}
      </div>
    </div>
  );
}
