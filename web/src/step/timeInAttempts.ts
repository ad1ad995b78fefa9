import { useQuery } from "@tanstack/react-query";

import { api, everyPage } from "../api/client";
import { about, isOpenEnded, keyOf, type Subject } from "./subject";

/** In milliseconds, for a step that ended after several attempts. Its own duration counts the waits between them too. */
export function useTimeInAttempts(subject: Subject): number | undefined {
  const { attempts, repeats, status } = subject.step;
  return useQuery({
    queryKey: keyOf(subject, "time in attempts"),
    queryFn: async ({ signal }) => {
      const all = await everyPage((cursor) =>
        api.GET("/api/v1/runs/{run}/step/attempts", { params: about(subject, { cursor }), signal }),
      );
      return all.reduce(
        (sum, { startedAt, finishedAt }) =>
          sum + (startedAt && finishedAt ? Date.parse(finishedAt) - Date.parse(startedAt) : 0),
        0,
      );
    },
    enabled: attempts > 1 && repeats === null && !isOpenEnded(status),
  }).data;
}
