import { Database } from "lucide-react";

import { api } from "../api/client";
import { usePages } from "../api/queries";
import { Empty, Loaded, LoadMore } from "../ui/states";
import { Value } from "../values/Value";
import { Disclosure } from "./Disclosure";
import styles from "./StepPanel.module.css";
import { about, keyOf, usePart, type Subject } from "./subject";

export function State({ subject }: { subject: Subject }) {
  const keys = usePages(
    keyOf(subject, "state"),
    (cursor, signal) => api.GET("/api/v1/runs/{run}/step/state", { params: about(subject, { cursor }), signal }),
    false,
  );
  const none = (
    <Empty icon={Database} title="No state">
      {subject.step.startedAt === null ? "The step has not begun." : "No step before this one wrote anything."}
    </Empty>
  );
  return (
    <div className={styles.padded}>
      <Loaded query={keys}>
        {(items) =>
          items.length === 0 ? (
            none
          ) : (
            <>
              <p className="soft small">What the steps before this one had written when it began.</p>
              {items.map(({ key, writtenBy }) => (
                <Disclosure
                  key={key}
                  title={key}
                  note={writtenBy.some((writer) => writer !== key) && `from ${writtenBy.join(", ")}`}
                >
                  <KeyValue subject={subject} name={key} />
                </Disclosure>
              ))}
            </>
          )
        }
      </Loaded>
      <LoadMore pages={keys} />
    </div>
  );
}

function KeyValue({ subject, name }: { subject: Subject; name: string }) {
  const query = usePart(subject, `state.${name}`, (signal) =>
    api.GET("/api/v1/runs/{run}/step/state/value", { params: about(subject, { key: name }), signal }),
  );
  return <Loaded query={query}>{({ value }) => <Value label={name} value={value} />}</Loaded>;
}
