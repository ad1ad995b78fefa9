import { useState } from "react";

import { answerOf, api, type Schemas } from "../api/client";
import { useAction } from "../api/queries";
import { ActionDialog } from "../ui/ActionDialog";
import { Callout } from "../ui/Callout";
import { Field } from "../ui/Field";
import { dollars } from "../ui/format";
import { LONGEST_REASON, NameField, useSignature } from "./person";

export interface Decision {
  verb: "approve" | "reject";
  /** Null means all that are unapproved. */
  tasks: string[] | null;
}

interface Props {
  plan: Schemas["Plan"];
  decision: Decision;
  onClose: () => void;
}

export function DecisionDialog({ plan, decision: { verb, tasks }, onClose }: Props) {
  const [reason, setReason] = useState("");
  const params = { path: { plan: plan.id } };
  const body = { revision: plan.revision, tasks, by: useSignature() };
  const decide = useAction(
    () =>
      answerOf(
        verb === "approve"
          ? api.POST("/api/v1/plans/{plan}/approve", { params, body })
          : api.POST("/api/v1/plans/{plan}/reject", { params, body: { ...body, reason: reason.trim() } }),
      ),
    onClose,
  );
  const covered = plan.tasks.filter((task) => tasks?.includes(task.id) ?? task.status === "unapproved");
  const isWhole = tasks === null && plan.status !== "started";
  const word = verb === "approve" ? "Approve" : isWhole ? "Reject" : "Decline";
  const title = `${word} ${isWhole ? "" : "tasks of "}${plan.id}, revision ${plan.revision}?`;
  return (
    <ActionDialog title={title} verb={word} isDanger={verb === "reject"} action={decide} onClose={onClose}>
      {!isWhole && <p className="wrapped">{covered.map((task) => `• ${task.title}`).join("\n")}</p>}
      {verb === "approve" ? (
        <Consequences plan={plan} covered={covered} />
      ) : (
        <>
          <p>{isWhole ? "No more of it will run." : "Tasks that depend on these are declined too."} This is final.</p>
          <Field label="Reason" note="optional">
            <textarea maxLength={LONGEST_REASON} value={reason} onChange={(event) => setReason(event.target.value)} />
          </Field>
        </>
      )}
      <NameField />
    </ActionDialog>
  );
}

function Consequences({ plan, covered }: { plan: Schemas["Plan"]; covered: Schemas["PlanTask"][] }) {
  const needed = new Set(covered.flatMap((task) => task.dependsOn));
  const lacking = plan.tasks.filter(
    (task) => task.status === "unapproved" && needed.has(task.id) && !covered.includes(task),
  );
  const editors = plan.roles.filter(
    (role) => role.mode === "chat" && [...covered, plan.synthesis].some((task) => task.role === role.id),
  );
  return (
    <>
      <p>
        {plan.status === "stopped" ? "The work goes on once its run is retried" : "The work starts now"}, and{" "}
        {plan.budgetUsd === null ? "has no budget of its own" : `the plan may spend up to ${dollars(plan.budgetUsd)}`}.
      </p>
      {editors.length > 0 && (
        <Callout tone="warn">
          These roles may edit files and run commands in{" "}
          {plan.repo === null ? "the workspace's own folder" : `a worktree of ${plan.repo}`}:{" "}
          {editors.map((role) => role.id).join(", ")}.
        </Callout>
      )}
      {lacking.length > 0 && (
        <Callout>Some will wait until you also approve: {lacking.map((task) => task.title).join(", ")}.</Callout>
      )}
    </>
  );
}
