import { X } from "lucide-react";
import type { ReactNode } from "react";

import { Button } from "../ui/Button";
import { classes } from "../ui/classes";
import styles from "./fields.module.css";

interface Props {
  /** What the button says that it removes. The row that adds has no button. */
  name: string;
  onRemove?: () => void;
  isCard?: boolean;
  children: ReactNode;
}

/** One member of a list or a map. The last child of its parent is the way to add one. */
export function Row({ name, onRemove, isCard, children }: Props) {
  return (
    <div className={classes(styles.row, isCard && styles.card)}>
      {children}
      {onRemove && (
        <Button
          variant="quiet"
          isSmall
          icon={X}
          aria-label={`Remove ${name}`}
          className={styles.remove}
          onClick={({ currentTarget }) => {
            // The button is about to go, and would take the focus with it.
            const rows = currentTarget.parentElement?.parentElement;
            requestAnimationFrame(() =>
              rows?.lastElementChild?.querySelector<HTMLElement>("input, select, textarea, button")?.focus(),
            );
            onRemove();
          }}
        />
      )}
    </div>
  );
}
