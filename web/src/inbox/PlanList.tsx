import { ListChecks, Sparkles } from "lucide-react";
import { useState } from "react";

import { api, type Schemas } from "../api/client";
import { usePages } from "../api/queries";
import { links } from "../shell/links";
import { Button } from "../ui/Button";
import { Card } from "../ui/Card";
import { LookBadge } from "../ui/LookBadge";
import { Empty, Loaded, LoadMore } from "../ui/states";
import { RowLink, Table, type Column } from "../ui/Table";
import { Time } from "../ui/time";
import styles from "./InboxScreen.module.css";
import { planLooks } from "./looks";
import { ProposeDialog } from "./ProposeDialog";

const columns: Column<Schemas["Plan"]>[] = [
  { name: "Plan", cell: (plan) => <span className="soft figure">{plan.id}</span> },
  { name: "Goal", kind: "main", cell: (plan) => <RowLink to={links.plan(plan.id)}>{plan.goal}</RowLink> },
  { name: "Status", cell: (plan) => <LookBadge look={planLooks[plan.status]} /> },
  {
    name: "Tasks done",
    kind: "figure",
    isMinor: true,
    cell: ({ tasks }) => `${tasks.filter((task) => task.status === "done").length} of ${tasks.length}`,
  },
  { name: "Proposed", isMinor: true, cell: (plan) => <Time at={plan.createdAt} /> },
];

export function PlanList() {
  const [isProposing, setIsProposing] = useState(false);
  const pages = usePages(["plans"], (cursor, signal) =>
    api.GET("/api/v1/plans", { params: { query: { cursor } }, signal }),
  );
  return (
    <>
      <div className={styles.bar}>
        <p className="soft">Newest first</p>
        <Button isSmall icon={Sparkles} onClick={() => setIsProposing(true)}>
          Ask for a plan
        </Button>
      </div>
      <Loaded query={pages}>
        {(plans) =>
          plans.length === 0 ? (
            <Empty icon={ListChecks} title="No plans yet">
              <p>Give an agent a goal, and it proposes tasks. None runs until a person approves it.</p>
            </Empty>
          ) : (
            <Card isFlush>
              <Table label="Plans" columns={columns} rows={plans} keyOf={(plan) => plan.id} />
              <LoadMore pages={pages} />
            </Card>
          )
        }
      </Loaded>
      {isProposing && <ProposeDialog onClose={() => setIsProposing(false)} />}
    </>
  );
}
