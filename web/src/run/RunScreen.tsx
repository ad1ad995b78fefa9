import { Ban, GitFork, Maximize2, Minimize2, Play, SearchX } from "lucide-react";
import { useCallback, useState } from "react";
import { useParams, useSearchParams } from "react-router";

import type { ApiError } from "../api/client";
import { links } from "../shell/links";
import { StepPanel } from "../step/StepPanel";
import { StatusBadge } from "../ui/Badge";
import { Button, LinkButton } from "../ui/Button";
import { Screen } from "../ui/Screen";
import { Empty, ErrorNote, Loading } from "../ui/states";
import { CancelDialog } from "./CancelDialog";
import type { Controls } from "./controls";
import { ForkDialog } from "./ForkDialog";
import { hasEnded, useLiveRun, type LiveRun } from "./live";
import { Notices } from "./notices/Notices";
import { Panes } from "./Panes";
import { firstStep, useObstacles, useOrigin } from "./reads";
import { RunFacts } from "./RunFacts";
import { RunViews } from "./RunViews";

const trail = [{ label: "Runs", to: links.runs() }];

export default function RunScreen() {
  const { run = "" } = useParams();
  return <Following key={run} name={run} />;
}

function Following({ name }: { name: string }) {
  const { live, problem, reopen } = useLiveRun(name);
  if (live) return <Run {...{ live, problem, reopen }} />;
  return (
    <Screen title="Run" trail={trail}>
      {problem?.status === 404 ? (
        <Empty icon={SearchX} title="There is no such run">
          <p>It never existed in this workspace, or has been pruned.</p>
          <LinkButton to={links.runs()}>Go to the runs</LinkButton>
        </Empty>
      ) : (
        <ErrorNote error={problem} onRetry={reopen} />
      )}
      {!problem && <Loading />}
    </Screen>
  );
}

function Run({ live, problem, reopen }: { live: LiveRun; problem: ApiError | null; reopen: () => void }) {
  const { run, steps } = live;
  const origin = useOrigin(run.id).data;
  const obstacles = useObstacles(run, steps.values(), reopen);
  const [dialog, setDialog] = useState<"cancel" | { forkFrom: string | null } | null>(null);
  const [isWide, setIsWide] = useState(false);

  const [query, setQuery] = useSearchParams();
  const choose = useCallback(
    (choices: Record<string, string | null>) => {
      const next = new URLSearchParams(location.search);
      for (const [key, value] of Object.entries(choices)) {
        if (value === null) next.delete(key);
        else next.set(key, value);
      }
      setQuery(next, { replace: true, preventScrollReset: true });
    },
    [setQuery],
  );
  const select = useCallback((path: string | null) => choose({ step: path }), [choose]);
  const step = query.get("step");

  const isRoot = run.parentRunId === null;
  const controls: Controls = {
    inRoot: isRoot
      ? null
      : (path) =>
          links.run(
            origin?.rootRunId ?? run.parentRunId ?? "",
            origin?.step ? [origin.step, path].filter(Boolean).join("/") : undefined,
          ),
    select,
    showLog: (path) => choose({ step: path, detail: `log@${path}` }),
    fork: (forkFrom) => setDialog({ forkFrom }),
    cancel: () => setDialog("cancel"),
    reopen,
  };
  const mayFork = isRoot && (hasEnded(run) || run.status === "suspended");
  const isStopping = !hasEnded(run) && Boolean(obstacles.isCurrent && obstacles.data?.outcome);

  const actions = (
    <>
      {mayFork && (
        <Button icon={GitFork} onClick={() => controls.fork(null)}>
          Fork
        </Button>
      )}
      {isRoot && origin?.isOfStoredTemplate && (
        <LinkButton icon={Play} to={`${links.launch(run.templateId)}&from=${run.id}`}>
          Run again
        </LinkButton>
      )}
      {!hasEnded(run) && (
        <Button variant="danger" icon={Ban} onClick={controls.cancel}>
          {isStopping ? "Force it to stop" : "Cancel the run"}
        </Button>
      )}
    </>
  );
  const forkHere = mayFork && (
    <Button isSmall icon={GitFork} onClick={() => controls.fork(step)}>
      Fork from here
    </Button>
  );
  const panel = step !== null && (
    <StepPanel runId={run.id} path={step} live={steps.get(firstStep(step))} onSelect={select} actions={forkHere} />
  );
  const widen = (
    <Button
      variant="quiet"
      isSmall
      icon={isWide ? Minimize2 : Maximize2}
      aria-label={isWide ? "Show the details above" : "Hide the details above"}
      onClick={() => setIsWide(!isWide)}
    />
  );

  return (
    <Screen
      title={run.templateId}
      trail={trail}
      badges={<StatusBadge status={run.status} />}
      actions={actions}
      layout="fills"
    >
      {!isWide && <RunFacts run={run} origin={origin} />}
      <ErrorNote error={problem} onRetry={reopen} />
      <Notices {...{ run, origin, obstacles, controls }} isHidden={isWide} />
      <Panes step={step} side={panel}>
        <RunViews
          live={live}
          view={query.get("view")}
          onView={(view) => choose({ view })}
          selected={step}
          onSelect={select}
          actions={widen}
        />
      </Panes>
      {dialog === "cancel" && <CancelDialog run={run} isStopping={isStopping} onClose={() => setDialog(null)} />}
      {dialog !== null && dialog !== "cancel" && (
        <ForkDialog live={live} from={dialog.forkFrom} onClose={() => setDialog(null)} />
      )}
    </Screen>
  );
}
