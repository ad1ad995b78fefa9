import { Link } from "react-router";

import type { Schemas } from "../api/client";
import { links } from "../shell/links";
import { Callout } from "../ui/Callout";
import { Facts } from "../ui/Card";
import { cost, duration, shortId } from "../ui/format";
import { Duration, Time } from "../ui/time";
import styles from "./StepPanel.module.css";
import type { Subject } from "./subject";
import { useTimeInAttempts } from "./timeInAttempts";

/** For `Facts`. Work that cost nothing has none. */
export function spendFacts(work: Schemas["Attempt"] | Schemas["Step"]) {
  const { input, output } = work.tokens;
  return {
    Cost: work.costUsd === 0 && work.unpricedCalls === 0 ? null : cost(work),
    Tokens: input + output === 0 ? null : `${input.toLocaleString("en")} in, ${output.toLocaleString("en")} out`,
  };
}

export function Summary({ subject }: { subject: Subject }) {
  const { step } = subject;
  const inAttempts = useTimeInAttempts(subject);
  const facts = {
    Started: step.startedAt && <Time at={step.startedAt} />,
    Duration: step.startedAt && <Duration of={step} />,
    "In attempts": inAttempts !== undefined && duration(inAttempts),
    ...spendFacts(step),
    Route: step.route,
    "Child run": step.childRunId && (
      <Link to={links.run(step.childRunId)} className="mono">
        {shortId(step.childRunId)}
      </Link>
    ),
  };
  const does = step.bodyKey ?? step.kind;
  return (
    <div className={styles.summary}>
      <p className="soft small wrapped">{[step.label, does].filter(Boolean).join(" · ")}</p>
      <Facts facts={facts} />
      {step.error !== null && <Why tone="bad" label="Error" text={step.error} />}
      {step.reason !== null && (
        <Why tone={step.status === "suspended" ? "warn" : "plain"} label="Reason" text={step.reason} />
      )}
    </div>
  );
}

export function Why({ tone, label, text }: { tone: "bad" | "warn" | "plain"; label: string; text: string }) {
  return (
    <Callout tone={tone}>
      <div role="group" aria-label={label} tabIndex={0} className={`wrapped ${styles.why}`}>
        {text}
      </div>
    </Callout>
  );
}
