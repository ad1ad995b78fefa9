import { useQuery } from "@tanstack/react-query";

import { answerOf, api, everyPage, type Schemas } from "../api/client";
import { memberOf } from "./edits";

const FRESH_MS = 60_000;

/** Bodies and stepwell.yaml are read when the server starts, so this needs no polling. */
export function usePalette() {
  return useQuery({
    queryKey: ["palette"],
    queryFn: () => answerOf(api.GET("/api/v1/palette")),
    staleTime: FRESH_MS,
    refetchOnReconnect: "always",
  });
}

const lists: Record<string, (() => Promise<string[]>) | undefined> = {
  templates: async () =>
    (await everyPage((cursor) => api.GET("/api/v1/templates", { params: { query: { cursor } } }))).map(({ id }) => id),
  repos: async () =>
    (await everyPage((cursor) => api.GET("/api/v1/repos", { params: { query: { cursor } } }))).map(({ name }) => name),
};

/** The names that the workspace knows, for the hint `x-choices`. They are only suggestions. */
export function useChoices(kind: string | undefined): string[] | undefined {
  const configured = usePalette().data?.choices[kind ?? ""];
  const list = lists[kind ?? ""];
  const stored = useQuery({ queryKey: ["palette", "choices", kind], queryFn: () => list?.() ?? [], enabled: !!list });
  return configured ?? stored.data;
}

/** The key of a step's body, which may be one that is not registered. */
export function bodyKeyOf({ kindRules, shorthandRules }: Schemas["Palette"], step: unknown): string | null {
  const fits = ({ key, value }: Schemas["BodyRule"]) =>
    value === null ? memberOf(step, key) !== undefined : memberOf(step, key) === value;
  const byKind = kindRules.find(fits);
  if (byKind) return byKind.bodyKey;
  const named = memberOf(step, "bodyKey");
  return typeof named === "string" ? named : (shorthandRules.find(fits)?.bodyKey ?? null);
}
