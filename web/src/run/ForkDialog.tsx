import { GitFork } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";

import { answerOf, api } from "../api/client";
import { POLL_MS, useAction } from "../api/queries";
import { BudgetField } from "../launcher/BudgetField";
import { readAll, readDollars, withUndeclared, type Edits } from "../launcher/inputs";
import { InputsForm } from "../launcher/InputsForm";
import { links } from "../shell/links";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { ErrorNote, Loaded } from "../ui/states";
import styles from "./ForkDialog.module.css";
import { useForkInputs, useForkPreview } from "./forking";
import { ForkPreview } from "./ForkPreview";
import type { LiveRun } from "./live";
import { named } from "./named";
import { useOrigin } from "./reads";

interface Props {
  live: LiveRun;
  from: string | null;
  onClose: () => void;
}

export function ForkDialog({ live: { run, steps }, from: firstFrom, onClose }: Props) {
  const navigate = useNavigate();
  const [from, setFrom] = useState(firstFrom ?? "");
  const [failed, setFailed] = useState(firstFrom === null && run.status !== "completed");
  const [isCurrent, setIsCurrent] = useState(false);
  const [edits, setEdits] = useState<Edits>(new Map());
  const [budget, setBudget] = useState("");
  const [allowed, setAllowed] = useState("");

  const origin = useOrigin(run.id, POLL_MS).data;
  const stored = origin?.storedVersion ?? null;
  const version = isCurrent ? stored : null;
  const earlier = useForkInputs(run, version);
  const given = earlier.data?.values ?? new Map<string, unknown>();
  const inputs = withUndeclared(earlier.data?.declared ?? [], given);
  const { changes, errors } = readAll(inputs, given, edits);
  const dollars = readDollars(budget);

  const wish = { from: from || undefined, failed, set: changes, templateId: isCurrent ? run.templateId : undefined };
  const differs = from !== "" || failed || isCurrent || Object.keys(changes).length > 0;
  const { preview, isSettled } = useForkPreview(run.id, differs && earlier.data && !errors.size ? wish : null, version);
  const effects = (differs && !preview.isError && preview.data?.notIdempotent) || [];
  // Consent is to these very steps, so it lapses when the list changes.
  const yes = effects.length > 0 && allowed === effects.join();
  const isReady = isSettled && preview.isSuccess && !dollars.error && (yes || effects.length === 0);

  const body = { ...wish, yes, budgetUsd: dollars.usd };
  const fork = useAction(() =>
    answerOf(api.POST("/api/v1/runs/{run}/fork", { params: { path: { run: run.id } }, body })),
  );
  const isBusy = fork.isPending || fork.isSuccess;
  const submit = () => {
    if (isReady && !isBusy) fork.mutate(undefined, { onSuccess: ({ id }) => void navigate(links.run(id)) });
  };
  const hasOtherVersion = stored !== null && !(origin?.isOfStoredTemplate && stored === run.templateVersion);

  return (
    <Dialog
      title="Fork this run"
      isWide
      onClose={onClose}
      onSubmit={submit}
      actions={
        <Button type="submit" variant="primary" icon={GitFork} disabled={!isReady && !isBusy} isBusy={isBusy}>
          Start the fork
        </Button>
      }
    >
      <p className="soft">
        A fork is a new run. It keeps this one’s finished steps at no cost, and runs only what you change.
      </p>
      <div className={styles.columns}>
        <div className="stack">
          <Field label="Run again from" hint="That step runs again, with every step after it.">
            <select value={from} onChange={(event) => setFrom(event.target.value)}>
              <option value="">No step in particular</option>
              {[...new Set([...steps.keys(), firstFrom ?? ""])].filter(Boolean).map((path) => (
                <option key={path}>{path}</option>
              ))}
            </select>
          </Field>
          <label className={styles.check}>
            <input type="checkbox" checked={failed} onChange={(event) => setFailed(event.target.checked)} />
            Run every failed step and item again
          </label>
          {hasOtherVersion && (
            <Field label="Template" hint="With the current one, steps that are new or have changed run again.">
              <select value={String(isCurrent)} onChange={(event) => setIsCurrent(event.target.value === "true")}>
                <option value="false">
                  As it was then{origin?.isOfStoredTemplate && ` (v${run.templateVersion})`}
                </option>
                <option value="true">As it is now (v{stored})</option>
              </select>
            </Field>
          )}
          <Loaded query={earlier}>
            {() =>
              inputs.length > 0 && (
                <fieldset className={styles.inputs}>
                  <legend>Inputs</legend>
                  <InputsForm {...{ inputs, given, edits, errors }} onChange={setEdits} />
                </fieldset>
              )
            }
          </Loaded>
          <BudgetField
            text={budget}
            hint="The fork counts its spend from zero. Left empty, it has this run’s budget."
            error={dollars.error}
            onChange={setBudget}
          />
        </div>
        <section aria-label="Preview" aria-busy={differs && !errors.size && !isSettled} className={styles.preview}>
          {effects.length > 0 && (
            <Callout tone="warn" title="This repeats what is not idempotent">
              <p className="wrapped">
                <strong>{named(effects)}</strong> began in this run, so its effect may happen twice.
              </p>
              <label className={styles.check}>
                <input type="checkbox" checked={yes} onChange={() => setAllowed(yes ? "" : effects.join())} />
                Repeat it all the same
              </label>
            </Callout>
          )}
          {errors.size > 0 && <p className="soft">Mend the inputs to see what would run again.</p>}
          {errors.size === 0 && !differs && (
            <p className="soft">Choose a step, or change something, to see what would run again.</p>
          )}
          {errors.size === 0 && differs && <ForkPreview preview={preview} />}
        </section>
      </div>
      <ErrorNote error={fork.error} />
    </Dialog>
  );
}
