import { Inbox } from "lucide-react";
import { useState } from "react";

import { api } from "../api/client";
import { usePages } from "../api/queries";
import { Button } from "../ui/Button";
import { Empty, ErrorNote, Loading, LoadMore } from "../ui/states";
import { PlanEntry, ReviewEntry } from "./entries";
import { GateCard } from "./GateCard";
import styles from "./InboxScreen.module.css";
import { steadied, type Held } from "./steady";

export function Waiting() {
  const pages = usePages(["inbox"], (cursor, signal) =>
    api.GET("/api/v1/inbox", { params: { query: { cursor } }, signal }),
  );
  // What was read on an earlier visit may have left since, and would then stay on the screen.
  const latest = pages.isFetchedAfterMount ? pages.data : undefined;
  const [seen, setSeen] = useState<typeof latest>();
  const [held, setHeld] = useState<Held[]>([]);
  if (latest && latest !== seen) {
    setSeen(latest);
    setHeld(steadied(held, latest, !pages.hasNextPage));
  }
  const left = held.filter((each) => !each.isGone);
  return (
    <>
      {held.length > 0 && (
        <div className={styles.bar}>
          <p role="status" className="soft clipped">
            {left.length === 0
              ? "Nothing more waits."
              : `${left.length}${pages.hasNextPage ? "+" : ""} waiting, oldest first`}
          </p>
          {left.length < held.length && (
            <Button isSmall onClick={() => setHeld(left)}>
              Clear {held.length - left.length} finished
            </Button>
          )}
        </div>
      )}
      {held.map(({ key, entry: { since, gate, plan, review }, isGone }) => {
        if (gate) return <GateCard key={key} gate={gate} isGone={isGone} />;
        if (plan) return <PlanEntry key={key} plan={plan} since={since} isGone={isGone} />;
        return review && <ReviewEntry key={key} review={review} since={since} isGone={isGone} />;
      })}
      <ErrorNote error={pages.error} onRetry={() => void pages.refetch()} />
      {!seen && !pages.error && <Loading />}
      {seen && held.length === 0 && (
        <Empty icon={Inbox} title="Nothing waits for you">
          <p>Gates to answer, plans to approve and reviews to publish appear here as they come.</p>
        </Empty>
      )}
      {seen && <LoadMore pages={pages} />}
    </>
  );
}
