import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { Link } from "react-router";

import { answerOf, api, type Schemas } from "../../api/client";
import { POLL_MS } from "../../api/queries";
import { GateCard } from "../../inbox/GateCard";
import { steadied, type Held } from "../../inbox/steady";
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
  const [held, setHeld] = useState<{ data: typeof data; cards: Held[] }>({ data: undefined, cards: [] });
  if (held.data !== data) {
    const entries = gates.slice(0, MOST_SHOWN).map((gate) => ({ since: gate.since, gate, plan: null, review: null }));
    // Answered gates keep their places while others wait, or a double click would answer two.
    const cards = steadied(held.cards, entries, true);
    setHeld({ data, cards: gates.length > 0 ? cards : [] });
  }
  return (
    <>
      <ErrorNote error={error} onRetry={() => void refetch()} />
      {held.cards.map(
        ({ key, entry: { gate }, isGone }) => gate && <GateCard key={key} gate={gate} isGone={isGone} isInRun />,
      )}
      {(gates.length > MOST_SHOWN || data?.nextCursor) && (
        <Callout>
          More gates wait in the <Link to={links.inbox()}>inbox</Link>.
        </Callout>
      )}
    </>
  );
}
