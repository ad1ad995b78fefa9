import { useQuery } from "@tanstack/react-query";
import { useSearchParams } from "react-router";

import { answerOf, api, type Schemas } from "../api/client";
import { fileNameOf } from "../editor/yaml/fileName";
import { Callout } from "../ui/Callout";
import { counted } from "../ui/format";

const MOST_PROBLEMS = 5;

export function EarlierVersion({ version }: { version: number }) {
  const ran = Number(useSearchParams()[0].get("ran"));
  if (!(ran > 0 && ran < version)) return null;
  return (
    <Callout>
      The run that you came from used version {ran}. This is version {version}, the current one. The run’s own graph
      shows the steps that it had.
    </Callout>
  );
}

/** A stored template can have errors too, as when a plugin has gone since. */
export function Problems({ template: { id, source } }: { template: Schemas["Template"] }) {
  const { data } = useQuery({
    queryKey: ["template", id, "problems", source],
    queryFn: ({ signal }) =>
      answerOf(api.POST("/api/v1/validate", { body: { source, file: fileNameOf(id, source) }, signal })),
    staleTime: "static",
    gcTime: 0,
  });
  if (!data?.problems.length) return null;
  const { valid, problems } = data;
  return (
    <Callout tone={valid ? "warn" : "bad"} title={counted(problems.length, valid ? "warning" : "problem")}>
      {problems.slice(0, MOST_PROBLEMS).map(({ line, message }, index) => (
        <p key={index} className="wrapped">
          {line !== null && `Line ${line}: `}
          {message}
        </p>
      ))}
      {problems.length > MOST_PROBLEMS && <p>The editor lists the rest.</p>}
    </Callout>
  );
}
