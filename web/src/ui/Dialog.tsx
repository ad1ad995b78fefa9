import { X } from "lucide-react";
import { useId, useLayoutEffect, useRef, useState, type ReactNode } from "react";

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

type TextField = HTMLInputElement | HTMLTextAreaElement;
const TEXT_FIELDS = "textarea, input:not([type=checkbox], [type=radio], [type=file])";

/**
 * Modal, and open for as long as it is mounted. It steps aside while the page asks for a token. Escape and the corner's
 * button ask before they drop what was typed.
 */
export function Dialog({ title, onClose, onSubmit, actions, closeLabel = "Cancel", isWide, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const isOpen = useConnection() !== "signedOut";
  useLayoutEffect(() => {
    const shown = dialog.current;
    if (isOpen) shown?.showModal();
    return () => shown?.close();
  }, [isOpen]);

  const typedIn = useRef(new Set<TextField>());
  const [isAsking, setIsAsking] = useState(false);
  const typed = () => [...typedIn.current].findLast((field) => field.isConnected && field.value.trim() !== "");
  const dismiss = () => (typed() ? setIsAsking(true) : onClose());
  const goOn = () => {
    setIsAsking(false);
    typed()?.focus();
  };
  return (
    <dialog
      ref={dialog}
      aria-labelledby={id}
      className={classes(styles.dialog, isWide && styles.wide)}
      onCancel={(event) => {
        // A file input's own "cancel" bubbles up too.
        if (event.target !== event.currentTarget) return;
        event.preventDefault();
        dismiss();
      }}
      // A browser lets a page refuse only the first of several Escapes.
      onClose={() => isOpen && dialog.current?.open === false && dialog.current.showModal()}
      onInput={({ target }) => {
        if (target instanceof Element && target.matches(TEXT_FIELDS)) typedIn.current.add(target as TextField);
        setIsAsking(false);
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
        {isAsking ? (
          <div key="asking" className={styles.foot}>
            <strong role="alert">Discard what you typed?</strong>
            <Button autoFocus onClick={goOn}>
              Keep editing
            </Button>
            <Button variant="danger" onClick={onClose}>
              Discard
            </Button>
          </div>
        ) : (
          <div className={styles.foot}>
            <Button onClick={onClose}>{closeLabel}</Button>
            {actions}
          </div>
        )}
        <Button variant="quiet" icon={X} aria-label="Close the dialog" className={styles.close} onClick={dismiss} />
      </form>
    </dialog>
  );
}
