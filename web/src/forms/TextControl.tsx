import { useId, useState, type ChangeEvent, type KeyboardEvent } from "react";

import { classes } from "../ui/classes";
import type { Slot } from "./edits";
import styles from "./fields.module.css";
import type { Notation } from "./readings";
import { useDraft } from "./useDraft";

/** How a control is tied to its label, and to what is said about it. */
export interface Naming {
  label: string;
  id?: string;
  describedBy?: string;
  isInvalid?: boolean;
  isRequired?: boolean;
}

export function namingProps({ label, id, describedBy, isInvalid, isRequired }: Naming) {
  return {
    id,
    "aria-label": id === undefined ? label : undefined,
    "aria-describedby": describedBy,
    "aria-invalid": isInvalid,
    "aria-required": isRequired,
  };
}

interface Props {
  slot: Slot;
  naming: Naming;
  notation: Notation;
  /** A text area starts with this many. With none, it is one line. */
  rows?: 1 | 3;
  isMono?: boolean;
  /** Sent only on Enter, on a blur, or when it is picked from `suggestions`. */
  isHeld?: boolean;
  placeholder?: string;
  suggestions?: readonly string[];
}

export function TextControl({ slot, naming, notation, rows, isMono, isHeld = false, placeholder, suggestions }: Props) {
  const { text, fault, type, commit, revert } = useDraft(slot, notation, isHeld);
  const [isTyping, setIsTyping] = useState(false);
  // An input would drop the line breaks.
  const [hasHadLines, setHasHadLines] = useState(false);
  if (!hasHadLines && text.includes("\n")) setHasHadLines(true);
  const id = useId();
  const isArea = rows !== undefined || hasHadLines;
  const error = fault && !(fault.isUnfinished && isTyping) ? fault.error : undefined;
  const finish = () => {
    setIsTyping(false);
    commit();
  };
  const shared = {
    ...namingProps({
      ...naming,
      describedBy: error ? `${id}-error` : naming.describedBy,
      isInvalid: naming.isInvalid === true || error !== undefined,
    }),
    value: text,
    placeholder,
    spellCheck: rows === 3 && !isMono,
    autoComplete: "off",
    className: classes(isMono && "mono", rows !== 3 && styles.short),
    onChange: ({ target, nativeEvent }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => {
      const isPicked = !(nativeEvent instanceof InputEvent) || nativeEvent.inputType === "insertReplacementText";
      setIsTyping(true);
      type(target.value, !isHeld || (isPicked && suggestions?.includes(target.value) === true));
    },
    onBlur: finish,
    onKeyDown: (event: KeyboardEvent) => {
      if (event.nativeEvent.isComposing) return;
      if (event.key === "Enter" && !isArea) finish();
      if (event.key === "Escape" && revert && (isHeld || fault)) {
        event.stopPropagation();
        revert();
      }
    },
  };
  return (
    <div className={styles.control}>
      {isArea ? <textarea {...shared} /> : <input {...shared} list={suggestions?.length ? id : undefined} />}
      {suggestions && (
        <datalist id={id}>
          {[...new Set(suggestions)].map((each) => (
            <option key={each} value={each} />
          ))}
        </datalist>
      )}
      {error && (
        <p id={`${id}-error`} role="alert" className={styles.note} data-tone="bad">
          {error}
        </p>
      )}
    </div>
  );
}
