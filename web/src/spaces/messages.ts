import { useInfiniteQuery, useQuery } from "@tanstack/react-query";

import { answerOf, api, everyPage, type Schemas } from "../api/client";
import { POLL_MS, queries } from "../api/queries";

type Message = Schemas["Message"];

const PAGE = 30;

/** The end of a conversation, oldest first. Earlier pages are read once, and a poll asks only for what is new. */
export function useMessages(space: string) {
  const read = (query: { cursor?: string; after?: number; newestFirst?: boolean }, signal: AbortSignal) =>
    api.GET("/api/v1/spaces/{space}/messages", {
      params: { path: { space }, query: { ...query, limit: PAGE } },
      signal,
    });
  const earlier = useInfiniteQuery({
    queryKey: ["space", space, "earlier messages"],
    queryFn: ({ pageParam, signal }) => answerOf(read({ cursor: pageParam, newestFirst: true }, signal)),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (last) => last.nextCursor,
    select: (data) => data.pages.flatMap((page) => page.items).reverse(),
    staleTime: "static",
    gcTime: 0,
  });
  const start = earlier.data && (earlier.data.at(-1)?.position ?? 0);
  const later = useQuery({
    queryKey: ["space", space, "later messages", start],
    queryFn: async ({ queryKey, signal }): Promise<Message[]> => {
      const known = queries.getQueryData<Message[]>(queryKey) ?? [];
      const after = known.at(-1)?.position ?? start;
      return [...known, ...(await everyPage((cursor) => read({ cursor, after }, signal)))];
    },
    enabled: start !== undefined,
    refetchInterval: POLL_MS,
    gcTime: 0,
  });
  return { earlier, error: later.error, messages: latestOfEach([...(earlier.data ?? []), ...(later.data ?? [])]) };
}

/** A step that runs again replaces its exchange, which keeps its ids and moves to the end. */
function latestOfEach(messages: Message[]): Message[] {
  const latest = new Map(messages.map((message) => [message.id, message]));
  return messages.filter((message) => latest.get(message.id) === message);
}
