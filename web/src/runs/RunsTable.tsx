import { CalendarClock, CircleUserRound, Webhook, Zap, type LucideIcon } from "lucide-react";

import { links } from "../shell/links";
import { StatusBadge } from "../ui/Badge";
import { cost, shortId } from "../ui/format";
import { RowLink, Table, type Column } from "../ui/Table";
import { Duration, Time } from "../ui/time";
import type { Run } from "./filters";
import { brief } from "./reasons";
import styles from "./RunsTable.module.css";

const LONGEST_REASON = 300;

const triggers = new Map<string, { label: string; icon: LucideIcon }>([
  ["manual", { label: "Manual", icon: CircleUserRound }],
  ["schedule", { label: "Schedule", icon: CalendarClock }],
  ["webhook", { label: "Webhook", icon: Webhook }],
]);

/** Any other is a domain event, which goes by its own name. */
export function triggerLook(eventType: string) {
  return triggers.get(eventType) ?? { label: eventType, icon: Zap };
}

export function TriggerName({ eventType }: { eventType: string }) {
  const { label, icon: Icon } = triggerLook(eventType);
  return (
    <span className={styles.trigger}>
      <Icon aria-hidden />
      {label}
    </span>
  );
}

function RunName({ run }: { run: Run }) {
  const reason = (run.error ?? run.reason)?.slice(0, LONGEST_REASON);
  return (
    <RowLink to={links.run(run.id)}>
      <span className={styles.name}>
        <span className="clipped">{run.templateId}</span> <span className={styles.id}>{shortId(run.id)}</span>
      </span>{" "}
      {reason && (
        <span className={styles.reason} title={reason}>
          {brief(reason)}
        </span>
      )}
    </RowLink>
  );
}

const columns: Column<Run>[] = [
  {
    name: "Status",
    cell: (run) => (
      <span className={styles.status}>
        <StatusBadge status={run.status} />
      </span>
    ),
  },
  { name: "Run", kind: "main", cell: (run) => <RunName run={run} /> },
  { name: "Trigger", isMinor: true, cell: (run) => <TriggerName eventType={run.trigger.eventType} /> },
  {
    name: "Started",
    isMinor: true,
    cell: (run) => <span className={styles.started}>{run.startedAt && <Time at={run.startedAt} />}</span>,
  },
  {
    name: "Duration",
    kind: "figure",
    isMinor: true,
    cell: (run) => (
      <span className={styles.duration}>
        <Duration of={run} />
      </span>
    ),
  },
  { name: "Cost", kind: "figure", isMinor: true, cell: cost },
];

/** React skips an element that it has seen, so only the runs that have changed are rendered again. */
const remembered = columns.map((column): Column<Run> => {
  const cells = new WeakMap<Run, ReturnType<typeof column.cell>>();
  const cell = (run: Run) => {
    if (!cells.has(run)) cells.set(run, column.cell(run));
    return cells.get(run);
  };
  return { ...column, cell };
});

export function RunsTable({ runs }: { runs: Run[] }) {
  return <Table label="Runs" columns={remembered} rows={runs} keyOf={(run) => run.id} />;
}
