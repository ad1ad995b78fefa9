import { cloneElement, useId, type AriaAttributes, type ReactElement, type ReactNode } from "react";

import styles from "./Field.module.css";

interface Props {
  label: string;
  /** Beside the label, such as "required". */
  note?: string;
  hint?: ReactNode;
  error?: string | null;
  /** One `input`, `select` or `textarea`. */
  children: ReactElement<{ id?: string } & AriaAttributes>;
}

export function Field({ label, note, hint, error, children }: Props) {
  const id = useId();
  return (
    <div className={styles.field}>
      <div>
        <label htmlFor={id}>{label}</label> {note && <span className="soft small">{note}</span>}
      </div>
      {cloneElement(children, { id, "aria-describedby": `${id}-about`, "aria-invalid": Boolean(error) })}
      <div id={`${id}-about`} className={styles.about}>
        {error && <p className={styles.error}>{error}</p>}
        {hint && <p>{hint}</p>}
      </div>
    </div>
  );
}

interface SwitchProps {
  /** What it switches. It is read out, and not shown. */
  label: string;
  isOn: boolean;
  onChange: (isOn: boolean) => void;
}

export function Switch({ label, isOn, onChange }: SwitchProps) {
  return (
    <button
      type="button"
      role="switch"
      aria-label={label}
      aria-checked={isOn}
      className={styles.switch}
      onClick={() => onChange(!isOn)}
    >
      <span className={styles.track} />
      <span aria-hidden>{isOn ? "On" : "Off"}</span>
    </button>
  );
}
