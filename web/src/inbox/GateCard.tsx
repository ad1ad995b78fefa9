import { Check, Hand, X } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";

import { ApiError, api, type Schemas } from "../api/client";
import { useAction } from "../api/queries";
import { links } from "../shell/links";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { Folded } from "../ui/Folded";
import { shortId } from "../ui/format";
import { Markdown } from "../ui/Markdown";
import { ErrorNote } from "../ui/states";
import { Time } from "../ui/time";
import { toast } from "../ui/toast";
import { Entry, EntryFoot } from "./Entry";
import styles from "./GateCard.module.css";
import { GateOutcome, readAnswer } from "./GateOutcome";
import { LONGEST_REASON, NameField, useSignature } from "./person";

interface Props {
  gate: Schemas["Gate"];
  /** On its run's screen, which names the template and the run. */
  isInRun?: boolean;
  /** It is no longer among those that wait. The card then says why, in the place of its buttons. */
  isGone?: boolean;
}

export function GateCard({ gate, isInRun, isGone }: Props) {
  const [reason, setReason] = useState("");
  const by = useSignature();
  const answer = useAction(async (verb: "approve" | "reject"): Promise<"taken" | "late"> => {
    const request = { params: { path: { run: gate.runId } }, body: { step: gate.step, reason: reason.trim(), by } };
    try {
      await api.POST(`/api/v1/runs/{run}/${verb}`, request);
    } catch (error) {
      const first = error instanceof ApiError && error.status === 409 && (await readAnswer(gate));
      if (!first) throw error;
      toast(`Your answer did not count: ${first.by} ${first.decision} ${gate.step} first.`, "bad");
      return "late";
    }
    if (isInRun) toast(`${verb === "approve" ? "Approved" : "Rejected"} ${gate.step}.`);
    return "taken";
  });
  const isOver = answer.isSuccess || (isGone && !answer.isPending);
  const give = (verb: "approve" | "reject") => ({
    isBusy: answer.isPending && answer.variables === verb,
    onClick: () => answer.isPending || answer.mutate(verb),
  });
  const title = isInRun ? (
    `${gate.step} waits for an answer`
  ) : (
    <>
      {gate.templateId} <span className="soft">/</span> {gate.step}{" "}
      <Link to={links.run(gate.runId, gate.step)} className={styles.run}>
        Run {shortId(gate.runId)}
      </Link>
    </>
  );
  const about = (
    <>
      Asked <Time at={gate.since} /> · {gate.deadline === null ? "No deadline" : "Deadline "}
      {gate.deadline !== null && <Time at={gate.deadline} />}
    </>
  );
  return (
    <Entry label={`Gate ${gate.step} of ${gate.templateId}`} icon={Hand} title={title} about={about} isOver={isOver}>
      <Folded what="prompt">
        <Markdown text={gate.prompt} />
      </Folded>
      <div className={styles.fields}>
        <Field label="Reason" note="optional">
          <textarea
            rows={1}
            maxLength={LONGEST_REASON}
            readOnly={isOver}
            value={reason}
            onChange={(event) => setReason(event.target.value)}
          />
        </Field>
        <NameField />
      </div>
      <EntryFoot>
        {isOver ? (
          <GateOutcome gate={gate} isMine={answer.data === "taken"} hasTried={!answer.isIdle} />
        ) : (
          <>
            <Button variant="primary" icon={Check} {...give("approve")}>
              Approve
            </Button>
            <Button variant="danger" icon={X} {...give("reject")}>
              Reject
            </Button>
          </>
        )}
      </EntryFoot>
      <ErrorNote error={answer.error} />
    </Entry>
  );
}
