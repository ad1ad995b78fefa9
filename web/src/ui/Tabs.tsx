import { useId, type KeyboardEvent, type ReactNode } from "react";

import styles from "./Tabs.module.css";

interface Props<Id extends string> {
  label: string;
  tabs: { id: Id; label: string; count?: number }[];
  chosen: Id;
  onChoose: (id: Id) => void;
  /** At the end of the row of tabs. */
  actions?: ReactNode;
  /** What the chosen tab holds. It takes the spare height, and scrolls. */
  children: ReactNode;
}

export function Tabs<Id extends string>({ label, tabs, chosen, onChoose, actions, children }: Props<Id>) {
  const prefix = useId();
  const move = (event: KeyboardEvent, from: number) => {
    const to = { ArrowLeft: from - 1, ArrowRight: (from + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    const next = to === undefined ? undefined : tabs.at(to);
    if (!next) return;
    event.preventDefault();
    onChoose(next.id);
    document.getElementById(prefix + next.id)?.focus();
  };
  return (
    <div className={styles.tabs}>
      <div className={styles.bar}>
        <div role="tablist" aria-label={label}>
          {tabs.map((tab, index) => (
            <button
              key={tab.id}
              id={prefix + tab.id}
              type="button"
              role="tab"
              aria-selected={tab.id === chosen}
              aria-controls={prefix}
              tabIndex={tab.id === chosen ? 0 : -1}
              onClick={() => onChoose(tab.id)}
              onKeyDown={(event) => move(event, index)}
            >
              {tab.label}
              {tab.count !== undefined && <span className={styles.count}> {tab.count.toLocaleString("en")}</span>}
            </button>
          ))}
        </div>
        {actions && <div className="row">{actions}</div>}
      </div>
      <div id={prefix} role="tabpanel" aria-labelledby={prefix + chosen} tabIndex={0} className={styles.panel}>
        {children}
      </div>
    </div>
  );
}
