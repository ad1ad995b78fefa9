import { queryOptions } from "@tanstack/react-query";

import { answerOf, api } from "../api/client";

export function ticketQuery(ticket: string) {
  return queryOptions({
    queryKey: ["ticket", ticket],
    queryFn: ({ signal }) => answerOf(api.GET("/api/v1/tickets/{ticket}", { params: { path: { ticket } }, signal })),
  });
}
