import { CircleAlert, CircleCheck } from "lucide-react";
import { useSyncExternalStore } from "react";

import styles from "./toast.module.css";

const SHOWN_MS = { good: 4000, bad: 10_000 };

let shown: { text: string; tone: "good" | "bad" } | null = null;
let timer: number | undefined;
let onChange: (() => void) | undefined;

/** A passing word that something was done. An error that needs action belongs beside its cause, in an `ErrorNote`. */
export function toast(text: string, tone: "good" | "bad" = "good"): void {
  const show = (next: typeof shown) => {
    shown = next;
    onChange?.();
  };
  show({ text, tone });
  clearTimeout(timer);
  timer = window.setTimeout(() => show(null), SHOWN_MS[tone]);
}

function subscribe(listener: () => void): () => void {
  onChange = listener;
  return () => (onChange = undefined);
}

export function Toasts() {
  const current = useSyncExternalStore(subscribe, () => shown);
  return (
    <div aria-live="polite" className={styles.place}>
      {current && (
        <p className={styles.toast} data-tone={current.tone}>
          {current.tone === "good" ? <CircleCheck aria-hidden /> : <CircleAlert aria-hidden />}
          {current.text}
        </p>
      )}
    </div>
  );
}
