import { useQuery } from "@tanstack/react-query";

import { answerOf, api, type Schemas } from "../api/client";
import { POLL_MS } from "../api/queries";

export function useRunOutline(run: string) {
  return useQuery({
    queryKey: ["outline", "run", run],
    queryFn: ({ signal }) => answerOf(api.GET("/api/v1/runs/{run}/outline", { params: { path: { run } }, signal })),
    // A run keeps its definition, so not even an action makes this stale.
    staleTime: "static",
  });
}

export function useTemplateOutline(template: string) {
  return useQuery({
    queryKey: ["outline", "template", template],
    queryFn: ({ signal }) =>
      answerOf(api.GET("/api/v1/templates/{template}/outline", { params: { path: { template } }, signal })),
    // The server reads the whole text each time.
    refetchInterval: ({ state }) => ((state.data?.steps.length ?? 0) > 500 ? false : POLL_MS),
  });
}

/** If the answer has a `problem`, the text could not be parsed: keep the last drawing. */
export function outlineOfText(source: string, file: string, signal?: AbortSignal): Promise<Schemas["Outline"]> {
  return answerOf(api.POST("/api/v1/outline", { body: { source, file }, signal }));
}
