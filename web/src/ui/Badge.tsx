import {
  Ban,
  Circle,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleX,
  Hourglass,
  LoaderCircle,
  SkipForward,
  Unplug,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";

import type { Schemas } from "../api/client";
import styles from "./Badge.module.css";

export type Tone = "plain" | "accent" | "good" | "bad" | "warn" | "busy";
export type AnyStatus = Schemas["Status"] | Schemas["AttemptStatus"] | "offered";

/** Each status has a shape and a word of its own, so colour never tells it alone. */
export const statusLooks: Record<AnyStatus, { label: string; tone: Tone; icon: LucideIcon }> = {
  pending: { label: "Pending", tone: "plain", icon: Circle },
  offered: { label: "Waits for a worker", tone: "plain", icon: CircleDashed },
  running: { label: "Running", tone: "busy", icon: LoaderCircle },
  suspended: { label: "Suspended", tone: "warn", icon: CirclePause },
  waiting: { label: "Waiting", tone: "warn", icon: Hourglass },
  completed: { label: "Completed", tone: "good", icon: CircleCheck },
  failed: { label: "Failed", tone: "bad", icon: CircleX },
  cancelled: { label: "Cancelled", tone: "plain", icon: Ban },
  skipped: { label: "Skipped", tone: "plain", icon: SkipForward },
  interrupted: { label: "Interrupted", tone: "warn", icon: Unplug },
};

/** Only on Temporal does a running step have a reason: no worker has begun it. */
export function shownStatus({ status, reason }: Pick<Schemas["LiveStep"], "status" | "reason">): AnyStatus {
  return status === "running" && reason !== null ? "offered" : status;
}

export function Badge({
  tone = "plain",
  icon: Icon,
  children,
}: {
  tone?: Tone;
  icon?: LucideIcon;
  children: ReactNode;
}) {
  return (
    <span className={styles.badge} data-tone={tone}>
      {Icon && <Icon aria-hidden />}
      {children}
    </span>
  );
}

export function StatusBadge({ status }: { status: AnyStatus }) {
  const { label, tone, icon: Icon } = statusLooks[status];
  return (
    <Badge tone={tone}>
      <Icon aria-hidden className={status === "running" ? "spinning" : undefined} />
      {label}
    </Badge>
  );
}

/** For where there is no room for the word, which is then its name and tooltip. */
export function StatusIcon({ status }: { status: AnyStatus }) {
  const { label, tone, icon: Icon } = statusLooks[status];
  return (
    <span role="img" aria-label={label} title={label} className={styles.icon} data-tone={tone}>
      <Icon aria-hidden className={status === "running" ? "spinning" : undefined} />
    </span>
  );
}
