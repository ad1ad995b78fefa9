import { useState } from "react";

import type { ApiError, Schemas } from "../api/client";
import { useStream } from "../api/stream";
import { apiUrl } from "../api/workspace";

export type LiveRun = Omit<Schemas["RunSnapshot"], "type" | "steps"> & {
  steps: ReadonlyMap<string, Schemas["LiveStep"]>;
};

type Event = Schemas["RunSnapshot"] | Schemas["RunChange"];

export function hasEnded(run: Pick<Schemas["RunProgress"], "status">): boolean {
  return ["completed", "failed", "cancelled"].includes(run.status);
}

function applied(known: LiveRun | undefined, event: Event): LiveRun | undefined {
  const changed = event.steps.map((step) => [step.id, step] as const);
  if (event.type === "snapshot") return { ...event, steps: new Map(changed) };
  if (!known) return known;
  return {
    ...known,
    run: event.run ? { ...known.run, ...event.run } : known.run,
    steps: changed.length ? new Map([...known.steps, ...changed]) : known.steps,
  };
}

/** The stream ends with the run, so `reopen` it after a retry. */
export function useLiveRun(name: string) {
  const [live, setLive] = useState<LiveRun>();
  const [problem, setProblem] = useState<ApiError | null>(null);
  const [epoch, setEpoch] = useState(0);
  useStream<Event>(
    apiUrl(`/api/v1/runs/${encodeURIComponent(live?.run.id ?? name)}/stream`),
    ["snapshot", "change"],
    {
      onEvent: (event) => {
        setProblem(null);
        setLive((known) => applied(known, event));
      },
      onProblem: setProblem,
    },
    epoch,
  );
  return { live, problem, reopen: () => setEpoch((last) => last + 1) };
}
