import { RotateCw } from "lucide-react";

import { api } from "../api/client";
import { usePages } from "../api/queries";
import { StatusBadge } from "../ui/Badge";
import { Card, Facts } from "../ui/Card";
import { Empty, Loaded, LoadMore } from "../ui/states";
import { Duration, Time } from "../ui/time";
import styles from "./StepPanel.module.css";
import { about, keyOf, pollMs, type Subject } from "./subject";
import { spendFacts, Why } from "./Summary";

export function Attempts({ subject }: { subject: Subject }) {
  const attempts = usePages(
    keyOf(subject, "attempts"),
    (cursor, signal) => api.GET("/api/v1/runs/{run}/step/attempts", { params: about(subject, { cursor }), signal }),
    pollMs(subject.step.status),
  );
  return (
    <div className={styles.padded}>
      <Loaded query={attempts}>
        {(items) =>
          items.length === 0 ? (
            <Empty icon={RotateCw} title="No attempts">
              Nothing has been tried for this step in this run.
            </Empty>
          ) : (
            items.map((attempt) => (
              <Card
                key={attempt.number}
                title={`Attempt ${attempt.number}`}
                actions={<StatusBadge status={attempt.status} />}
              >
                <Facts
                  facts={{
                    Started: attempt.startedAt && <Time at={attempt.startedAt} />,
                    Duration: <Duration of={attempt} />,
                    ...spendFacts(attempt),
                  }}
                />
                {attempt.error !== null && <Why tone="bad" label="Error" text={attempt.error} />}
              </Card>
            ))
          )
        }
      </Loaded>
      <LoadMore pages={attempts} />
    </div>
  );
}
