import { useEffect, useMemo, useState, useSyncExternalStore } from "react";

import { answerOf, api, ApiError, type Schemas } from "../api/client";
import { useStream } from "../api/stream";
import { apiUrl } from "../api/workspace";
import { admits, earliest, isoOf, type Filter } from "./filters";
import { RunList, type ReadPage } from "./RunList";

/** No event tells of a run that is pruned, loses its process or grows too old for the filter. */
const READ_AGAIN_MS = 60_000;

/** Kept, so that coming back from a run finds the list as it was left. */
let last: { key: string; list: RunList } | undefined;

function listFor(key: string): RunList {
  if (last?.key === key) return last.list;
  const filter = JSON.parse(key) as Filter;
  const readPage: ReadPage = (limit, cursor, signal) => {
    const { statuses: status, template, until } = filter;
    const query = { status, template, since: isoOf(earliest(filter)), until: isoOf(until), limit, cursor };
    return answerOf(api.GET("/api/v1/runs", { params: { query: { ...query, withPayloads: false } }, signal }));
  };
  last = { key, list: new RunList(readPage, (run) => admits(filter, run)) };
  return last.list;
}

/** This takes the screen's one stream. */
export function useRunList(filter: Filter) {
  const key = JSON.stringify(filter);
  const list = useMemo(() => listFor(key), [key]);
  const shown = useSyncExternalStore(list.subscribe, list.shown);
  const [problem, setProblem] = useState<ApiError | null>(null);
  const [epoch, setEpoch] = useState(0);

  useEffect(() => {
    void list.readAgain();
    const timer = setInterval(() => !document.hidden && void list.readAgain(), READ_AGAIN_MS);
    return () => clearInterval(timer);
  }, [list]);

  useStream<Schemas["RunsSnapshot"] | Schemas["RunEvent"]>(
    apiUrl("/api/v1/runs/stream", { withPayloads: "false" }),
    ["snapshot", "run"],
    {
      onEvent: (event) => {
        if (event.type === "run") {
          list.hear(event.run);
        } else {
          setProblem(null);
          void list.readAgain();
        }
      },
      onProblem: setProblem,
    },
    epoch,
  );

  // The frame tells of a server that is away, and the next snapshot mends the list.
  const isAway = shown.error instanceof ApiError && [0, 401].includes(shown.error.status);
  const retry = () => {
    setEpoch(epoch + 1);
    void list.readAgain();
  };
  return { ...shown, error: problem ?? (isAway ? null : shown.error), list, retry };
}
