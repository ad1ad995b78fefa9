import { Eye, SquareTerminal } from "lucide-react";
import { Link } from "react-router";

import type { Schemas } from "../api/client";
import { links } from "../shell/links";
import { Badge } from "../ui/Badge";
import { Folded } from "../ui/Folded";
import { LookBadge } from "../ui/LookBadge";
import styles from "./Deciding.module.css";
import { taskLooks } from "./looks";

interface Props {
  plan: Schemas["Plan"];
  /** The tasks that can be ticked. */
  undecided: string[];
  chosen: string[];
  onChoose: (tasks: string[]) => void;
}

export function Tasks({ plan, undecided, chosen, onChoose }: Props) {
  const doer = (id: string) => {
    const role = plan.roles.find((each) => each.id === id);
    return role ? `Role ${id}, agent ${role.agent}${role.mode === "chat" ? ", may edit" : ""}` : `Role ${id}`;
  };
  return (
    <ul className={styles.list}>
      {/* An invalid plan may use an id twice. */}
      {plan.tasks.map((task, index) => (
        <li key={index}>
          <div className={styles.line}>
            <label>
              {undecided.includes(task.id) && (
                <input
                  type="checkbox"
                  checked={chosen.includes(task.id)}
                  onChange={({ target }) =>
                    onChoose(target.checked ? [...chosen, task.id] : chosen.filter((id) => id !== task.id))
                  }
                />
              )}
              <strong>
                {task.title} <code className="soft">{task.id}</code>
              </strong>
            </label>
            <LookBadge look={taskLooks[task.status]} />
          </div>
          <p className="soft small">
            {doer(task.role)}
            {task.dependsOn.length > 0 && ` · After ${task.dependsOn.join(", ")}`}
          </p>
          <Instructions text={task.instructions} />
          <Progress task={task} />
        </li>
      ))}
      <li>
        <strong>Synthesis</strong>
        <p className="soft small">{doer(plan.synthesis.role)} · Once each task is done or declined</p>
        <Instructions text={plan.synthesis.instructions} />
      </li>
    </ul>
  );
}

function Progress({ task: { decision, status, isKept, heldBackBy, ticket } }: { task: Schemas["PlanTask"] }) {
  if (!decision) return null;
  return (
    <p className="soft small">
      {status === "declined" ? "Declined" : "Approved"} by {decision.by}
      {decision.reason && `: ${decision.reason}`}
      {isKept && " · Kept from an earlier revision"}
      {heldBackBy.length > 0 && (
        <span className={styles.held}> · Waits for the approval of {heldBackBy.join(", ")}</span>
      )}
      {ticket !== null && " · "}
      {ticket !== null && <Link to={links.ticket(ticket)}>{status === "done" ? `Result in ${ticket}` : ticket}</Link>}
    </p>
  );
}

export function Roles({ roles }: { roles: Schemas["PlanRole"][] }) {
  return (
    <ul className={styles.list}>
      {roles.map((role, index) => (
        <li key={index}>
          <div className={styles.line}>
            <strong>
              {role.id} <code className="soft">agent {role.agent}</code>
            </strong>
            {role.mode === "chat" ? (
              <Badge tone="warn" icon={SquareTerminal}>
                Edits and runs commands
              </Badge>
            ) : (
              <Badge icon={Eye}>Read-only</Badge>
            )}
          </div>
          <Instructions text={role.instructions} />
        </li>
      ))}
    </ul>
  );
}

/** Not as Markdown, which could hide from the approver some of what the agent will be told. */
function Instructions({ text }: { text: string }) {
  return (
    <Folded what="text">
      <p className="wrapped">{text}</p>
    </Folded>
  );
}
