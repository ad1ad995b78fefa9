import { useState } from "react";
import { useNavigate } from "react-router";

import { answerOf, api } from "../api/client";
import { useAction } from "../api/queries";
import { links } from "../shell/links";
import { ActionDialog } from "../ui/ActionDialog";
import { Field } from "../ui/Field";
import { toast } from "../ui/toast";

export function ProposeDialog({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const [goal, setGoal] = useState("");
  const [agent, setAgent] = useState("");
  const [repo, setRepo] = useState("");
  const [budget, setBudget] = useState("");
  const [allowChat, setAllowChat] = useState(false);
  const choices = {
    agent: agent.trim() || undefined,
    repo: repo.trim() || null,
    budgetUsd: budget ? Number(budget) : null,
  };
  const propose = useAction(
    () => answerOf(api.POST("/api/v1/plans/propose", { body: { goal, allowChat, ...choices } })),
    (run) => {
      toast("The agent is planning. Its plan will come to the inbox.");
      void navigate(links.run(run.id));
    },
  );
  return (
    <ActionDialog title="Ask for a plan" verb="Start planning" action={propose} onClose={onClose}>
      <Field label="Goal">
        <textarea required value={goal} onChange={(event) => setGoal(event.target.value)} />
      </Field>
      <Field label="Agent" note="optional">
        <input placeholder="planner" value={agent} onChange={(event) => setAgent(event.target.value)} />
      </Field>
      <Field
        label="Repository"
        note="optional"
        hint="The plan works in a new worktree of repo, repo@ref or repo#number."
      >
        <input value={repo} onChange={(event) => setRepo(event.target.value)} />
      </Field>
      <Field
        label="Budget in dollars"
        note="optional"
        hint="The most that planning may spend, and that the plan may ask for."
      >
        <input type="number" min={0} step="any" value={budget} onChange={(event) => setBudget(event.target.value)} />
      </Field>
      <label className="row">
        <input type="checkbox" checked={allowChat} onChange={(event) => setAllowChat(event.target.checked)} />
        Allow roles that edit files and run commands
      </label>
    </ActionDialog>
  );
}
