import { OctagonPause, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

import type { Schemas } from "../api/client";
import { Badge } from "../ui/Badge";
import { Card } from "../ui/Card";
import { dollars } from "../ui/format";
import { dayCount } from "./periods";
import styles from "./SpendScreen.module.css";

/** Where the server announces that a budget is nearly spent. */
const NEARLY_SPENT = 0.8;

export function Totals({ report, today }: { report: Schemas["SpendReport"]; today: Schemas["SpendToday"] }) {
  const { costUsd, unpricedCalls, tokens } = report;
  const days = dayCount(report);
  return (
    <div className={styles.totals}>
      <Total name="Cost" value={costUsd === null ? "Unknown" : dollars(costUsd)}>
        {costUsd === null ? "No call had a price" : `${dollars(costUsd / days)} a day on average`}
      </Total>
      <Total name="Tokens" value={(tokens.input + tokens.output).toLocaleString("en")}>
        {tokens.input.toLocaleString("en")} in, {tokens.output.toLocaleString("en")} out
      </Total>
      <Total name="Unpriced calls" value={unpricedCalls.toLocaleString("en")}>
        {unpricedCalls === 0 ? (
          "Every call had a price"
        ) : (
          <>
            Not in the cost. Give the agent a <code>price</code>.
          </>
        )}
      </Total>
      <Today today={today} />
    </div>
  );
}

function Today({ today: { costUsd, dailyBudgetUsd: budget } }: { today: Schemas["SpendToday"] }) {
  const spent = costUsd ?? 0;
  const value = costUsd === null ? "Unknown" : dollars(spent);
  if (budget === null) {
    return (
      <Total name="Today" value={value}>
        No <code>dailyBudgetUsd</code> is set
      </Total>
    );
  }
  // In the server's whole micro-dollars, so that 0.02 of 0.025 is 80% here too.
  const share = budget === 0 ? 1 : Math.min(1, Math.round(spent * 1e6) / Math.round(budget * 1e6));
  const tone = share === 1 ? "bad" : share >= NEARLY_SPENT ? "warn" : "accent";
  const badge = tone !== "accent" && (
    <Badge tone={tone} icon={share === 1 ? OctagonPause : TriangleAlert}>
      {share === 1 ? "Used up" : "Nearly used up"}
    </Badge>
  );
  return (
    <Total name="Today" value={value} badge={badge}>
      <div
        role="meter"
        aria-label="Daily budget"
        aria-valuenow={Math.floor(share * 100)}
        data-tone={tone}
        className={styles.meter}
      >
        <div style={{ width: `${share * 100}%` }} />
      </div>
      {share === 1
        ? `The budget is ${dollars(budget)}. Model calls wait for the next UTC day.`
        : `${dollars(budget - spent)} left of ${dollars(budget)}`}
    </Total>
  );
}

function Total({
  name,
  value,
  badge,
  children,
}: {
  name: string;
  value: string;
  badge?: ReactNode;
  children: ReactNode;
}) {
  return (
    <Card isFlush>
      <div role="group" aria-label={name} className={styles.total}>
        <p className="soft">{name}</p>
        <p className="row">
          <strong>{value}</strong> {badge}
        </p>
        <div className="soft small">{children}</div>
      </div>
    </Card>
  );
}
