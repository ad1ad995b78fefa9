import { useQuery } from "@tanstack/react-query";

import { api, everyPage } from "../../api/client";

export function useTakenIds(): string[] {
  const query = useQuery({
    queryKey: ["editor", "ids"],
    queryFn: () => everyPage((cursor) => api.GET("/api/v1/templates", { params: { query: { cursor } } })),
  });
  return query.data?.map((each) => each.id) ?? [];
}
