import { ArrowDownToDot, ArrowUpFromDot } from "lucide-react";

import { api } from "../api/client";
import { Empty, Loaded } from "../ui/states";
import { Value } from "../values/Value";
import styles from "./StepPanel.module.css";
import { about, isOpenEnded, usePart, type Subject } from "./subject";

/** With more placeholders than this, they are shown as one tree. */
const MOST_APART = 20;

export function Input({ subject }: { subject: Subject }) {
  const query = usePart(subject, "input", (signal) =>
    api.GET("/api/v1/runs/{run}/step/input", { params: about(subject, {}), signal }),
  );
  return (
    <div className={styles.padded}>
      <Loaded query={query}>
        {({ values }) => {
          const entries = Object.entries(values);
          if (entries.length > MOST_APART) return <Value label="Input" value={values} />;
          if (entries.length > 0)
            return entries.map(([name, value]) => <Value key={name} label={name} value={value} />);
          return (
            <Empty icon={ArrowDownToDot} title="No input">
              {subject.step.startedAt === null ? "The step has not begun." : "The step read no placeholder."}
            </Empty>
          );
        }}
      </Loaded>
    </div>
  );
}

export function Output({ subject }: { subject: Subject }) {
  const query = usePart(subject, "output", (signal) =>
    api.GET("/api/v1/runs/{run}/step/output", { params: about(subject, {}), signal }),
  );
  return (
    <div className={styles.padded}>
      <Loaded query={query}>
        {({ hasValue, value }) =>
          hasValue ? (
            <Value label="Output" value={value} />
          ) : (
            <Empty icon={ArrowUpFromDot} title="No output">
              {isOpenEnded(subject.step.status) ? "It appears when the step completes." : "The step stored none."}
            </Empty>
          )
        }
      </Loaded>
    </div>
  );
}
