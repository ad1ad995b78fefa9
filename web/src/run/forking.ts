import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { answerOf, api, type Schemas } from "../api/client";
import type { Input } from "../launcher/inputs";
import { useRunInputs, type Run } from "./reads";

const SETTLE_MS = 300;

/** The run's values. With the stored template's `version`, they go with the inputs that it declares. */
export function useForkInputs(run: Run, version: number | null) {
  const own = useRunInputs(run.id);
  const current = useQuery({
    queryKey: ["run", run.id, "currentInputs", version],
    queryFn: async ({ signal }) => {
      const path = { template: run.templateId };
      const { definition } = await answerOf(api.GET("/api/v1/templates/{template}", { params: { path }, signal }));
      return (definition.inputs ?? []) as Input[];
    },
    enabled: version !== null,
  });
  if (version === null || !own.data) return own;
  return { ...current, data: current.data && { declared: current.data, values: own.data.values } };
}

/** Follows the wish once typing rests. Until `isSettled`, the preview is of an earlier one. */
export function useForkPreview(run: string, wish: Schemas["Fork"] | null, version: number | null) {
  const wanted = wish && JSON.stringify(wish);
  const [asked, setAsked] = useState(wanted);
  useEffect(() => {
    const timer = setTimeout(() => setAsked(wanted), asked === null ? 0 : SETTLE_MS);
    return () => clearTimeout(timer);
  }, [wanted, asked]);
  const preview = useQuery({
    queryKey: ["run", run, "forkPreview", asked, version],
    queryFn: ({ signal }) => {
      const body = JSON.parse(asked ?? "") as Schemas["Fork"];
      return answerOf(api.POST("/api/v1/runs/{run}/fork/preview", { params: { path: { run } }, body, signal }));
    },
    enabled: asked !== null,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return {
    preview,
    isSettled: wanted !== null && asked === wanted && !preview.isPlaceholderData && !preview.isPending,
  };
}
