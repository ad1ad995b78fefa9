import { Wallet } from "lucide-react";
import { useState } from "react";

import { api } from "../../api/client";
import { useAction } from "../../api/queries";
import { readDollars } from "../../launcher/inputs";
import { Button } from "../../ui/Button";
import { Callout } from "../../ui/Callout";
import { Field } from "../../ui/Field";
import { dollars } from "../../ui/format";
import { ErrorNote } from "../../ui/states";
import { Time } from "../../ui/time";
import type { Run } from "../reads";
import styles from "./Notices.module.css";
import { RootLink, StepName, type About } from "./parts";

const whose = { run: "The run’s budget", childRun: "A child run’s budget", day: "The workspace’s budget for today" };

export function BudgetNotice({ run, obstacle, controls }: About & { run: Run }) {
  const { budget, until } = obstacle;
  const [text, setText] = useState("");
  const [error, setError] = useState<string>();
  const resume = useAction(
    (budgetUsd: number) =>
      api.POST("/api/v1/runs/{run}/resume", { params: { path: { run: run.id } }, body: { budgetUsd } }),
    () => setText(""),
  );
  // A budget that has just been raised, or a day that has just begun, holds it no longer.
  if (!budget || budget.spentUsd < budget.limitUsd) return null;

  const spent = run.costUsd ?? 0;
  const submit = () => {
    const { usd } = readDollars(text);
    const isEnough = usd !== undefined && usd > spent;
    setError(isEnough ? undefined : `Give more than the ${dollars(spent)} that the run has spent.`);
    if (isEnough) resume.mutate(usd);
  };
  return (
    <Callout
      tone="warn"
      icon={Wallet}
      title={`${whose[budget.scope]} is spent: ${dollars(budget.spentUsd)} of ${dollars(budget.limitUsd)}`}
      actions={controls.inRoot && <RootLink to={controls.inRoot(obstacle.step)} />}
    >
      <p>
        <StepName obstacle={obstacle} controls={controls} /> is held before its next model call, and nothing is lost.{" "}
        {budget.scope === "day" && until && (
          <>
            It goes on by itself after midnight UTC, <Time at={until} />. A budget of its own lets this run alone go on
            today.
          </>
        )}
        {budget.scope === "childRun" && "A budget for the whole run takes the place of the child’s."}
      </p>
      {!controls.inRoot && (
        <form
          className={styles.budget}
          onSubmit={(event) => {
            event.preventDefault();
            submit();
          }}
        >
          <Field label="New total in dollars" hint={`It counts the ${dollars(spent)} spent so far.`} error={error}>
            <input
              inputMode="decimal"
              autoComplete="off"
              value={text}
              onChange={(event) => setText(event.target.value)}
            />
          </Field>
          <Button type="submit" variant="primary" isBusy={resume.isPending}>
            Set it and resume
          </Button>
        </form>
      )}
      <ErrorNote error={resume.error} />
    </Callout>
  );
}
