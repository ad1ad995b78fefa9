import { useQuery } from "@tanstack/react-query";
import { Braces, RefreshCw } from "lucide-react";
import { useMemo, type ReactNode } from "react";

import { answerOf, api } from "../api/client";
import { useRunOutline } from "../graph/outlines";
import { PipelineGraph } from "../graph/PipelineGraph";
import { Button } from "../ui/Button";
import { Empty, Loaded } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { Value } from "../values/Value";
import { Waterfall } from "../waterfall/Waterfall";
import { hasEnded, type LiveRun } from "./live";
import type { Run } from "./reads";
import styles from "./RunScreen.module.css";

const tabs = [
  { id: "graph", label: "Graph" },
  { id: "waterfall", label: "Waterfall" },
  { id: "input", label: "Input" },
  { id: "state", label: "State" },
];

interface Props {
  live: LiveRun;
  view: string | null;
  onView: (view: string | null) => void;
  selected: string | null;
  onSelect: (step: string | null) => void;
  actions: ReactNode;
}

export function RunViews({ live: { run, steps }, view, onView, selected, onSelect, actions }: Props) {
  const outline = useRunOutline(run.id);
  const inOrder = useMemo(() => [...steps.values()], [steps]);
  const chosen = tabs.find((tab) => tab.id === view)?.id ?? "graph";
  return (
    <Tabs label="Views of the run" {...{ tabs, chosen, actions }} onChoose={(id) => onView(id === "graph" ? null : id)}>
      {chosen === "graph" && (
        <Loaded query={outline}>{(data) => <PipelineGraph outline={data} {...{ steps, selected, onSelect }} />}</Loaded>
      )}
      {chosen === "waterfall" && <Waterfall run={run} steps={inOrder} {...{ selected, onSelect }} />}
      {chosen === "input" && (
        <div className={styles.values}>
          <Members of={run.trigger.payload} label="Input" ifEmpty="This run was given no input" />
        </div>
      )}
      {chosen === "state" && <State run={run} />}
    </Tabs>
  );
}

/** It can be huge, so it is read when it is opened, when the run halts, and on request. */
function State({ run }: { run: Run }) {
  const state = useQuery({
    queryKey: ["run", run.id, "state", run.status, run.finishedAt],
    queryFn: async ({ signal }) =>
      (await answerOf(api.GET("/api/v1/runs/{run}", { params: { path: { run: run.id } }, signal }))).state,
    placeholderData: (last) => last,
    staleTime: "static",
    gcTime: 0,
  });
  return (
    <div className={styles.values}>
      {!hasEnded(run) && state.dataUpdatedAt > 0 && (
        <div className="row soft">
          As of {new Date(state.dataUpdatedAt).toLocaleTimeString()}
          <Button isSmall icon={RefreshCw} isBusy={state.isFetching} onClick={() => void state.refetch()}>
            Refresh
          </Button>
        </div>
      )}
      <Loaded query={state}>
        {(data) => <Members of={data} label="State" ifEmpty="No step has given an output" />}
      </Loaded>
    </div>
  );
}

function Members({ of, label, ifEmpty }: { of: object; label: string; ifEmpty: string }) {
  return Object.keys(of).length ? <Value value={of} label={label} /> : <Empty icon={Braces} title={ifEmpty} />;
}
