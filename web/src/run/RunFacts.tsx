import { Link } from "react-router";

import type { Schemas } from "../api/client";
import { links } from "../shell/links";
import { Facts } from "../ui/Card";
import { CopyButton } from "../ui/CopyButton";
import { cost, shortId } from "../ui/format";
import { Duration, Time } from "../ui/time";
import type { Run } from "./reads";
import styles from "./RunFacts.module.css";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function RunFacts({ run, origin }: { run: Run; origin: Schemas["RunOrigin"] | undefined }) {
  const { input, output } = run.tokens;
  const hasSpent = run.costUsd !== 0 || run.unpricedCalls + input + output > 0;
  const facts = {
    Id: (
      <>
        <span className="mono">{run.id}</span>
        <CopyButton text={run.id} what="the run's id" />
      </>
    ),
    Template: origin?.isOfStoredTemplate ? (
      <Link to={links.template(run.templateId, run.templateVersion)}>
        {run.templateId} v{run.templateVersion}
      </Link>
    ) : (
      origin && run.parentRunId === null && <span title="It ran from a file or a text.">not stored</span>
    ),
    Trigger: run.parentRunId === null && run.trigger.eventType,
    "Called by": run.parentRunId && (
      <Link to={links.run(run.parentRunId, origin?.step?.split("/").at(-1))}>run {shortId(run.parentRunId)}</Link>
    ),
    "Forked from": origin?.forkedFrom && (
      <Link to={links.run(origin.forkedFrom)}>run {shortId(origin.forkedFrom)}</Link>
    ),
    Started: run.startedAt && <Time at={run.startedAt} />,
    Duration: <Duration of={run} />,
    Cost: hasSpent && cost(run),
    Tokens: hasSpent && (
      <span title={`${input.toLocaleString("en")} in, ${output.toLocaleString("en")} out`}>
        {compact.format(input)} in, {compact.format(output)} out
      </span>
    ),
  };
  return <Facts facts={facts} className={styles.facts} />;
}
