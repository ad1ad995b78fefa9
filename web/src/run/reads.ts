import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";

import { answerOf, api, type Schemas } from "../api/client";
import { POLL_MS } from "../api/queries";
import { hasEnded } from "./live";

export type Run = Schemas["RunSummary"];
export type Obstacle = Schemas["RunObstacle"];

/** It also tells the stored template's version, which can change at any time. Whoever depends on that polls. */
export function useOrigin(run: string, refetchInterval: number | false = false) {
  return useQuery({
    queryKey: ["run", run, "origin"],
    queryFn: ({ signal }) => answerOf(api.GET("/api/v1/runs/{run}/origin", { params: { path: { run } }, signal })),
    refetchInterval,
  });
}

export function useRunInputs(run: string) {
  return useQuery({
    queryKey: ["run", run, "inputs"],
    queryFn: async ({ signal }) => {
      const { declared, values } = await answerOf(
        api.GET("/api/v1/runs/{run}/inputs", { params: { path: { run } }, signal }),
      );
      return { declared, values: new Map(Object.entries(values)) };
    },
    staleTime: "static",
  });
}

/**
 * Read again as soon as the stream tells of a new halt. It also polls, since the stream has ended by the time that
 * someone else retries the run: `onReopened` then tells of that.
 */
export function useObstacles(run: Run, steps: Iterable<Schemas["LiveStep"]>, onReopened: () => void) {
  const query = useQuery({
    queryKey: ["run", run.id, "obstacles"],
    queryFn: ({ signal }) =>
      answerOf(api.GET("/api/v1/runs/{run}/obstacles", { params: { path: { run: run.id } }, signal })),
    // A child run that has completed stays so, too.
    refetchInterval: run.status === "completed" ? false : POLL_MS,
  });
  const { data, dataUpdatedAt, refetch } = query;
  const isCurrent = data?.status === run.status && data.finishedAt === run.finishedAt;

  const halted = [...steps].filter((step) => step.status === "suspended" || step.status === "failed");
  const news = JSON.stringify([run.status, run.reason, run.finishedAt, halted.map((step) => step.id)]);
  useEffect(() => void refetch(), [news, refetch]);

  const onRead = useEffectEvent(() => data && hasEnded(run) && !isCurrent && onReopened());
  useEffect(() => void onRead(), [dataUpdatedAt]);
  return { ...query, isCurrent };
}

/** The first step of a step path. */
export function firstStep(path: string): string {
  return path.split(/[[/]/, 1)[0] ?? path;
}
