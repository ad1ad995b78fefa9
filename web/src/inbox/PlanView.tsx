import { Check, Pencil, X } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";

import type { Schemas } from "../api/client";
import { links } from "../shell/links";
import { Button } from "../ui/Button";
import { Card, Facts } from "../ui/Card";
import { Folded } from "../ui/Folded";
import { counted, dollars, shortId } from "../ui/format";
import { Time } from "../ui/time";
import styles from "./Deciding.module.css";
import { DecisionDialog, type Decision } from "./PlanDecision";
import { EditDialog } from "./PlanEditing";
import { PlanResult, PlanStanding } from "./PlanStanding";
import { Roles, Tasks } from "./PlanTasks";

interface Props {
  plan: Schemas["Plan"];
  newest: number;
  onShow: (revision: number) => void;
}

export function PlanView({ plan, newest, onShow }: Props) {
  const [ticked, setTicked] = useState<string[]>([]);
  const [decision, setDecision] = useState<Decision | null>(null);
  const [isEditing, setIsEditing] = useState(false);
  const { status, tasks } = plan;
  const isOpen = !["done", "rejected", "replaced"].includes(status);
  const undecided =
    isOpen && status !== "invalid" ? tasks.filter((task) => task.status === "unapproved").map((task) => task.id) : [];
  const chosen = undecided.filter((id) => ticked.includes(id));
  const some = chosen.length > 0 ? chosen : null;
  const done = tasks.filter((task) => task.status === "done").length;
  const wanted = tasks.filter((task) => task.status !== "declined").length;
  const runLink = (id: string | null) => id && <Link to={links.run(id)}>{shortId(id)}</Link>;
  const progress = plan.runId !== null && wanted > 0 && (
    <>
      <span className="soft small">
        {done} of {wanted} done
      </span>
      <progress aria-label="Tasks done" className={styles.progress} value={done} max={wanted} />
    </>
  );
  return (
    <>
      <PlanStanding plan={plan} newest={newest} onShow={onShow} />
      <Card title="Goal">
        <Folded what="goal">
          <p className={styles.goal}>{plan.goal}</p>
        </Folded>
        <Facts
          facts={{
            Budget: plan.budgetUsd === null ? "No limit" : dollars(plan.budgetUsd),
            "Works in": plan.repo === null ? "The workspace's folder" : `A new worktree of ${plan.repo}`,
            Proposed: <Time at={plan.createdAt} />,
            "Planning run": runLink(plan.proposedBy),
            "Approved by": plan.runId !== null && status !== "rejected" ? plan.decision?.by : null,
            Run: runLink(plan.runId),
            Ticket: plan.ticket && <Link to={links.ticket(plan.ticket)}>{plan.ticket}</Link>,
          }}
        />
      </Card>
      {status === "done" && plan.ticket !== null && <PlanResult ticket={plan.ticket} />}
      <Card title="Tasks" actions={progress} isFlush>
        <Tasks plan={plan} undecided={undecided} chosen={chosen} onChoose={setTicked} />
      </Card>
      <Card title="Roles" isFlush>
        <Roles roles={plan.roles} />
      </Card>
      {isOpen && (
        <div role="group" aria-label="Decide" className={styles.decisions}>
          {(status === "proposed" || undecided.length > 0) && (
            <Button variant="primary" icon={Check} onClick={() => setDecision({ verb: "approve", tasks: some })}>
              {some
                ? `Approve ${counted(some.length, "task")}`
                : status === "proposed"
                  ? "Approve all"
                  : "Approve the rest"}
            </Button>
          )}
          {(status !== "started" || undecided.length > 0) && (
            <Button variant="danger" icon={X} onClick={() => setDecision({ verb: "reject", tasks: some })}>
              {some ? `Decline ${some.length}` : status === "started" ? "Decline the rest" : "Reject"}
            </Button>
          )}
          <Button icon={Pencil} onClick={() => setIsEditing(true)}>
            Edit
          </Button>
          {undecided.length > 1 && !some && <span className={styles.hint}>Tick tasks to decide on only those.</span>}
        </div>
      )}
      {decision && <DecisionDialog plan={plan} decision={decision} onClose={() => setDecision(null)} />}
      {isEditing && <EditDialog plan={plan} onRevised={onShow} onClose={() => setIsEditing(false)} />}
    </>
  );
}
