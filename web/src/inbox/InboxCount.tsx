import { useQuery } from "@tanstack/react-query";

import { answerOf, api } from "../api/client";
import { POLL_MS } from "../api/queries";
import styles from "./InboxCount.module.css";

/** It is on every screen, so its polling is also how an idle page notices that the server has gone. */
export function InboxCount() {
  const { data } = useQuery({
    queryKey: ["inbox count"],
    queryFn: ({ signal }) => answerOf(api.GET("/api/v1/inbox/count", { signal })),
    refetchInterval: POLL_MS,
  });
  const count = data ? data.gates + data.plans + data.reviews : 0;
  if (count === 0) return null;
  return (
    <span className={styles.count}>
      {count > 99 ? "99+" : count}
      <span className="unseen"> waiting</span>
    </span>
  );
}
