import { useEffect, useEffectEvent, useSyncExternalStore } from "react";

import { ApiError, send, type Schemas } from "./client";
import { useConnection } from "./connection";

const REOPEN_AFTER_MS = 1000;

interface Listeners<Event> {
  /** Each connection begins with a `snapshot`, which must replace what is known. */
  onEvent: (event: Event) => void;
  /** The stream was refused or cannot go on. */
  onProblem: (problem: ApiError) => void;
}

/**
 * Follows server-sent events while the tab is visible and the server is there, and connects again when either comes
 * back. A browser allows six connections to a server over all its tabs, so a screen may hold one stream at most.
 * A stream that has ended is opened again when `epoch` changes.
 */
export function useStream<Event extends { type: string }>(
  url: string,
  names: readonly Event["type"][],
  listeners: Listeners<Event>,
  epoch = 0,
): void {
  const isConnected = useConnection() === "connected";
  const isVisible = useSyncExternalStore(onVisibilityChange, () => !document.hidden);
  const onEvent = useEffectEvent(listeners.onEvent);
  const onProblem = useEffectEvent(listeners.onProblem);
  const wanted = names.join(" ");

  useEffect(() => {
    if (!isConnected || !isVisible) return;
    const leaving = new AbortController();
    let source: EventSource | undefined;
    const open = () => {
      if (leaving.signal.aborted) return;
      const opened = (source = new EventSource(url));
      for (const name of wanted.split(" ")) {
        opened.addEventListener(name, (message) => onEvent(JSON.parse(message.data as string) as Event));
      }
      opened.addEventListener("end", () => opened.close());
      opened.addEventListener("problem", (message) => {
        opened.close();
        const { problem } = JSON.parse(message.data as string) as Schemas["ProblemEvent"];
        onProblem(new ApiError(problem.status, problem.detail));
      });
      opened.onerror = () => {
        opened.close();
        void whyClosed(url).then((problem) => {
          if (problem === null) setTimeout(open, REOPEN_AFTER_MS);
          else if (!leaving.signal.aborted) onProblem(problem);
        });
      };
    };
    open();
    return () => {
      leaving.abort();
      source?.close();
    };
  }, [url, wanted, epoch, isConnected, isVisible]);
}

/** An `EventSource` does not tell a refusal from a lost server. Null if it is worth another try. */
async function whyClosed(url: string): Promise<ApiError | null> {
  try {
    await (await send(new Request(url))).body?.cancel();
    return null;
  } catch (error) {
    return error instanceof ApiError && ![0, 401, 503].includes(error.status) ? error : null;
  }
}

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}
