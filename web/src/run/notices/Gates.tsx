import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { Link } from "react-router";

import { answerOf, api, type Schemas } from "../../api/client";
import { POLL_MS } from "../../api/queries";
import { GateCard } from "../../inbox/GateCard";
import { links } from "../../shell/links";
import { Callout } from "../../ui/Callout";
import { ErrorNote } from "../../ui/states";

const MOST_SHOWN = 10;
const MOST_READ = 200;

/** The gates of this run and of its child runs. They are read again when `news` changes. */
export function Gates({ origin: { rootRunId, step }, news }: { origin: Schemas["RunOrigin"]; news: string }) {
  const { data, error, refetch } = useQuery({
    queryKey: ["run", rootRunId, "gates"],
    queryFn: ({ signal }) =>
      answerOf(api.GET("/api/v1/gates", { params: { query: { run: rootRunId, limit: MOST_READ } }, signal })),
    refetchInterval: POLL_MS,
    gcTime: 0,
  });
  useEffect(() => void refetch(), [news, refetch]);
  const gates = data?.items.filter((gate) => step === null || gate.step.startsWith(`${step}/`)) ?? [];
  return (
    <>
      <ErrorNote error={error} onRetry={() => void refetch()} />
      {gates.slice(0, MOST_SHOWN).map((gate) => (
        <GateCard key={`${gate.step} ${gate.since}`} gate={gate} isInRun />
      ))}
      {(gates.length > MOST_SHOWN || data?.nextCursor) && (
        <Callout>
          More gates wait in the <Link to={links.inbox()}>inbox</Link>.
        </Callout>
      )}
    </>
  );
}
