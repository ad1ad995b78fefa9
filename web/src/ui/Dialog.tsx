import { X } from "lucide-react";
import { useId, useLayoutEffect, useRef, type ReactNode } from "react";

import { useConnection } from "../api/connection";
import { Button } from "./Button";
import { classes } from "./classes";
import styles from "./Dialog.module.css";

interface Props {
  title: string;
  onClose: () => void;
  /** Enter in a field, or a click on a button with `type="submit"`. */
  onSubmit?: () => void;
  /** Buttons, after the one that closes it. */
  actions?: ReactNode;
  closeLabel?: string;
  isWide?: boolean;
  children: ReactNode;
}

/** Modal, and open for as long as it is mounted. It steps aside while the page asks for a token. */
export function Dialog({ title, onClose, onSubmit, actions, closeLabel = "Cancel", isWide, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const isOpen = useConnection() !== "signedOut";
  useLayoutEffect(() => {
    const shown = dialog.current;
    if (isOpen) shown?.showModal();
    return () => shown?.close();
  }, [isOpen]);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={id}
      className={classes(styles.dialog, isWide && styles.wide)}
      onCancel={(event) => {
        // A file input's own "cancel" bubbles up too.
        if (event.target === event.currentTarget) onClose();
      }}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          onSubmit?.();
        }}
      >
        <h2 id={id}>{title}</h2>
        <div className={styles.body}>{children}</div>
        <div className={styles.foot}>
          <Button onClick={onClose}>{closeLabel}</Button>
          {actions}
        </div>
        <Button variant="quiet" icon={X} aria-label="Close the dialog" className={styles.close} onClick={onClose} />
      </form>
    </dialog>
  );
}
