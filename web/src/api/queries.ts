import { onlineManager, QueryClient, useInfiniteQuery, useMutation } from "@tanstack/react-query";

import { ApiError, answerOf, type Paged } from "./client";
import { connection, onConnectionChange } from "./connection";

/** For `refetchInterval`, on whatever has no stream. Polling rests while the tab is hidden or the server is away. */
export const POLL_MS = 3000;

export const queries = new QueryClient({
  defaultOptions: {
    // Such a query is paused, and goes on when the server is back.
    queries: { retry: (_, error) => error instanceof ApiError && [0, 401].includes(error.status), retryDelay: 500 },
    // An action fails at once. Held back, it would happen at a time that nobody chose.
    mutations: { networkMode: "always" },
  },
});

// The browser's own notion of being online says nothing about a server on loopback.
onlineManager.setEventListener((setOnline) => onConnectionChange(() => setOnline(connection() === "connected")));

/** Something that changes the workspace. Afterwards, whatever is on the screen is read again. */
export function useAction<Given = void, Result = unknown>(
  act: (given: Given) => Promise<Result>,
  onSuccess?: (result: Result, given: Given) => void,
) {
  return useMutation({
    mutationFn: act,
    onSuccess: (result, given) => onSuccess?.(result, given),
    onSettled: () => void queries.invalidateQueries(),
  });
}

/** A list that can be long. `data` holds the items of the pages read so far, and `LoadMore` reads the next. */
export function usePages<Item>(
  queryKey: unknown[],
  page: (cursor: string | undefined, signal: AbortSignal) => Promise<{ data?: Paged<Item> }>,
  refetchInterval: number | false = POLL_MS,
) {
  return useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam, signal }) => answerOf(page(pageParam, signal)),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (last) => last.nextCursor,
    select: (data) => data.pages.flatMap((each) => each.items),
    refetchInterval,
  });
}
