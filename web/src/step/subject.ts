import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useSearchParams } from "react-router";

import { answerOf, type Schemas } from "../api/client";
import { POLL_MS } from "../api/queries";

const RUNNING_POLL_MS = 1000;

/** The step that the panel shows. */
export interface Subject {
  runId: string;
  path: string;
  step: Schemas["StepOverview"];
  onSelect: (path: string | null) => void;
}

export function isOpenEnded(status: Schemas["Status"] | undefined): boolean {
  return status === "pending" || status === "running" || status === "suspended";
}

export function pollMs(status: Schemas["Status"] | undefined): number | false {
  return status === "running" ? RUNNING_POLL_MS : isOpenEnded(status) && POLL_MS;
}

/** The `params` of a request about one step. */
export function about<Query extends object>({ runId, path }: Pick<Subject, "runId" | "path">, query: Query) {
  return { path: { run: runId }, query: { path, ...query } };
}

/** It changes with the step's status, so that the last reading is made after the step has ended. */
export function keyOf({ runId, path, step }: Subject, ...part: unknown[]): unknown[] {
  return ["step", runId, path, ...part, step.status, step.finishedAt];
}

/** A part that changes only as the step begins or ends, so it is not polled. */
export function usePart<Data>(subject: Subject, name: string, read: (signal: AbortSignal) => Promise<{ data?: Data }>) {
  return useQuery({
    queryKey: keyOf(subject, name),
    queryFn: ({ signal }) => answerOf(read(signal)),
    placeholderData: keepPreviousData,
    // A value can be many megabytes.
    gcTime: 0,
    structuralSharing: false,
    refetchOnWindowFocus: false,
  });
}

/** A choice that is kept in the address, as `log@build`, and holds only for the step that it was made on. */
export function useChoice(name: string, path: string): [string | null, (choice: string | null) => void] {
  const [query, setQuery] = useSearchParams();
  const [choice = null, madeOn] = query.get(name)?.split("@") ?? [];
  const choose = (next: string | null) => {
    const changed = new URLSearchParams(location.search);
    if (next === null) changed.delete(name);
    else changed.set(name, `${next}@${path}`);
    setQuery(changed, { replace: true });
  };
  return [madeOn === path ? choice : null, choose];
}
