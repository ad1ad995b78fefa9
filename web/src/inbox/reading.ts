import { queryOptions } from "@tanstack/react-query";

import { answerOf, api } from "../api/client";

/** The newest revision, if none is named. */
export function planQuery(plan: string, revision?: number) {
  return queryOptions({
    queryKey: ["plan", plan, revision],
    queryFn: ({ signal }) =>
      answerOf(api.GET("/api/v1/plans/{plan}", { params: { path: { plan }, query: { revision } }, signal })),
  });
}

export function reviewQuery(run: string) {
  return queryOptions({
    queryKey: ["review", run],
    queryFn: ({ signal }) => answerOf(api.GET("/api/v1/reviews/{run}", { params: { path: { run } }, signal })),
  });
}
