import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";

import { answerOf, api, type Schemas } from "../api/client";
import { outlineOfText } from "../graph/outlines";
import { placedProblems } from "./locating";
import { fileNameOf } from "./yaml/fileName";
import { read } from "./yaml/reading";

const ASKS_AFTER_MS = 250;
const MOST_PROBLEMS = 200;

/** What the server makes of a text, once typing has paused. An answer about an older text is never taken. */
export function useChecks(id: string, typed: string) {
  const [text, setText] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(() => setText(typed), ASKS_AFTER_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  const file = () => fileNameOf(id, text);
  const once = { staleTime: "static", gcTime: 0, placeholderData: keepPreviousData } as const;
  const validation = useQuery({
    queryKey: ["editor", "problems", id, text],
    queryFn: async ({ signal }) => {
      const { problems } = await answerOf(
        api.POST("/api/v1/validate", { body: { source: text, file: file() }, signal }),
      );
      return { text, count: problems.length, problems: placedProblems(read(text), problems.slice(0, MOST_PROBLEMS)) };
    },
    ...once,
  });
  const outlined = useQuery({
    queryKey: ["editor", "outline", id, text],
    queryFn: ({ signal }) => outlineOfText(text, file(), signal),
    ...once,
  });

  const [drawn, setDrawn] = useState<{ from?: Schemas["Outline"]; outline?: Schemas["Outline"] }>({});
  if (outlined.data && outlined.data !== drawn.from && !outlined.data.problem) {
    const isSame = shapeOf(outlined.data) === shapeOf(drawn.outline);
    setDrawn({ from: outlined.data, outline: isSame ? drawn.outline : outlined.data });
  }
  return {
    found: validation.data,
    outline: drawn.outline,
    isUnparsed: Boolean(outlined.data?.problem),
    error: validation.error ?? outlined.error,
    retry: () => void Promise.all([validation.refetch(), outlined.refetch()]),
  };
}

export type Checks = ReturnType<typeof useChecks>;

/** Lines move with most edits, and the drawing does not. */
function shapeOf(outline: Schemas["Outline"] | undefined): string {
  return JSON.stringify(outline, (key, value: unknown) => (key === "line" ? undefined : value));
}
