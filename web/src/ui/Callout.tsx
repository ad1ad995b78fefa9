import { CircleAlert, CircleCheck, Info, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

import type { Tone } from "./Badge";
import styles from "./Callout.module.css";

const icons: Partial<Record<Tone, LucideIcon>> = { bad: CircleAlert, warn: TriangleAlert, good: CircleCheck };

interface Props {
  tone?: Tone;
  icon?: LucideIcon;
  title?: ReactNode;
  /** What can be done about it. */
  actions?: ReactNode;
  role?: "alert" | "status";
  children?: ReactNode;
}

export function Callout({ tone = "plain", icon, title, actions, role, children }: Props) {
  const Icon = icon ?? icons[tone] ?? Info;
  return (
    <div className={styles.callout} data-tone={tone} role={role}>
      <Icon aria-hidden />
      <div className={styles.text}>
        {title && <strong>{title}</strong>}
        {children !== undefined && <div>{children}</div>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}
