import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";

import { answerOf, api, type Schemas } from "../api/client";
import { isOpen, keyOfPath, type Statuses } from "./progress";

const MEMBERS_EVERY_MS = 1000;

/** Adds the steps within groups. They belong to child runs, which the run's stream does not cover. */
export function useStatuses(outline: Schemas["Outline"], steps: Statuses | undefined): Statuses | undefined {
  const run = outline.runId ?? "";
  const groups = outline.steps.flatMap((step) => (step.group && step.forEach === null && steps?.get(step.id)) || []);
  const begun = groups.filter((live) => live.startedAt !== null);
  const { data } = useQuery({
    queryKey: ["members", run, begun.map((live) => [live.status, live.attempts, live.itemCounts])],
    queryFn: ({ signal }) => answerOf(api.GET("/api/v1/runs/{run}/members", { params: { path: { run } }, signal })),
    enabled: run !== "" && begun.length > 0,
    refetchInterval: begun.some(isOpen) && MEMBERS_EVERY_MS,
    placeholderData: keepPreviousData,
  });
  return useMemo(
    () =>
      steps && data ? new Map([...steps, ...data.items.map((each) => [keyOfPath(each.path), each] as const)]) : steps,
    [steps, data],
  );
}
