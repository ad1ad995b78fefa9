import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronRight, X } from "lucide-react";
import { Fragment, useRef, useState, type ComponentType, type ReactNode } from "react";

import { answerOf, api, type Schemas } from "../api/client";
import { shownStatus, StatusBadge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { ErrorNote, Loading } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { Attempts } from "./Attempts";
import { Log } from "./log/Log";
import { InnerSteps, Items } from "./Rows";
import { State } from "./State";
import styles from "./StepPanel.module.css";
import { about, pollMs, useChoice, type Subject } from "./subject";
import { Summary } from "./Summary";
import { mostUsefulTab, tabsOf, type TabId } from "./tabs";
import { trailOf } from "./trail";
import { Transcript } from "./transcript/Transcript";
import { Input, Output } from "./values";

interface Props {
  runId: string;
  /** From that run, such as `review[2]/lint`. */
  path: string;
  /** What the run's stream says of the path's first step. */
  live: Schemas["LiveStep"] | undefined;
  onSelect: (path: string | null) => void;
  actions?: ReactNode;
}

const views: Record<TabId, ComponentType<{ subject: Subject }>> = {
  items: Items,
  steps: InnerSteps,
  transcript: Transcript,
  log: Log,
  output: Output,
  input: Input,
  attempts: Attempts,
  state: State,
};

export function StepPanel(props: Props) {
  const panel = useRef<HTMLElement>(null);
  const select = (path: string | null) => {
    // What was pressed is about to go, and would take the focus with it.
    panel.current?.focus();
    props.onSelect(path);
  };
  return (
    <section ref={panel} tabIndex={-1} aria-label={`Step ${props.path}`} className={styles.panel}>
      <Contents key={`${props.runId} ${props.path}`} {...props} onSelect={select} />
    </section>
  );
}

function Contents({ runId, path, live, onSelect, actions }: Props) {
  const query = useQuery({
    queryKey: ["step", runId, path, "overview", live?.status, live?.finishedAt],
    queryFn: ({ signal }) =>
      answerOf(api.GET("/api/v1/runs/{run}/step", { params: about({ runId, path }, {}), signal })),
    placeholderData: keepPreviousData,
    gcTime: 0,
    // An inner step that has ended can be tried again for as long as the outer one goes on.
    refetchInterval: ({ state }) => pollMs(live?.status) || pollMs(state.data?.status),
  });
  const step = query.data;
  return (
    <>
      <Trail path={path} onSelect={onSelect} />
      <div className={styles.head}>
        <h2>{path.slice(path.lastIndexOf("/") + 1)}</h2>
        {step && <StatusBadge status={shownStatus(step)} />}
        <div className={styles.actions}>{actions}</div>
        <Button variant="quiet" icon={X} aria-label="Close the step" onClick={() => onSelect(null)} />
      </div>
      {query.error && (
        <div className={styles.padded}>
          <ErrorNote error={query.error} onRetry={() => void query.refetch()} />
        </div>
      )}
      {step ? <Details subject={{ runId, path, step, onSelect }} /> : !query.error && <Loading />}
    </>
  );
}

function Trail({ path, onSelect }: Pick<Props, "path" | "onSelect">) {
  const above = trailOf(path).slice(0, -1);
  if (above.length === 0) return null;
  return (
    <nav aria-label="Steps around this one" className={styles.trail}>
      {above.map((crumb) => (
        <Fragment key={crumb.path}>
          <button type="button" aria-label={`Up to ${crumb.path}`} onClick={() => onSelect(crumb.path)}>
            {crumb.label}
          </button>
          <ChevronRight aria-hidden />
        </Fragment>
      ))}
    </nav>
  );
}

function Details({ subject }: { subject: Subject }) {
  const { step, path } = subject;
  const [choice, choose] = useChoice("detail", path);
  // Once the step has begun the tab stays put, so a log is not swapped for the output under its reader's eyes.
  const [opening, setOpening] = useState<TabId | null>(null);
  if (opening === null && step.startedAt !== null && (step.status !== "running" || mostUsefulTab(step) !== "input")) {
    setOpening(mostUsefulTab(step));
  }
  const tabs = tabsOf(step);
  const offered = (id: string | null) => tabs.find((tab) => tab.id === id)?.id;
  const chosen = offered(choice) ?? offered(opening) ?? mostUsefulTab(step);
  const View = views[chosen];
  return (
    <>
      <Summary subject={subject} />
      <div className={styles.tabs}>
        <Tabs label="Parts of the step" tabs={tabs} chosen={chosen} onChoose={choose}>
          <View subject={subject} />
        </Tabs>
      </div>
    </>
  );
}
