import { useParams, useSearchParams } from "react-router";

import { links } from "../shell/links";
import { StepPanel } from "../step/StepPanel";
import { StatusBadge } from "../ui/Badge";
import { Screen } from "../ui/Screen";
import { ErrorNote, Loading } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { useLiveRun } from "./live";
import { Panes } from "./Panes";

export default function RunScreen() {
  const { run = "" } = useParams();
  return <Run key={run} name={run} />;
}

function Run({ name }: { name: string }) {
  const { live, problem, reopen } = useLiveRun(name);
  const [query, setQuery] = useSearchParams();
  const choose = (key: string, value: string | null) => {
    const next = new URLSearchParams(query);
    if (value === null) next.delete(key);
    else next.set(key, value);
    setQuery(next, { replace: true });
  };
  const step = query.get("step");
  const tab = query.get("view") ?? "graph";
  const tabs = [
    { id: "graph", label: "Graph" },
    { id: "waterfall", label: "Waterfall" },
  ];
  return (
    <Screen
      title={live?.run.templateId ?? "Run"}
      trail={[{ label: "Runs", to: links.runs() }]}
      badges={live && <StatusBadge status={live.run.status} />}
      layout="fills"
    >
      <ErrorNote error={problem} onRetry={reopen} />
      {!live && !problem && <Loading />}
      {live && (
        <Panes
          sideLabel="Step"
          side={
            step !== null && (
              <StepPanel
                runId={live.run.id}
                path={step}
                live={live.steps.get(/^[^[/]*/.exec(step)?.[0] ?? "")}
                onSelect={(path) => choose("step", path)}
                actions={null}
              />
            )
          }
        >
          <Tabs label="Views of the run" tabs={tabs} chosen={tab} onChoose={(id) => choose("view", id)}>
            {null}
          </Tabs>
        </Panes>
      )}
    </Screen>
  );
}
