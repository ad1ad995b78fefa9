import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

import { ApiError } from "../api/client";
import { useConnection } from "../api/connection";
import { Button } from "./Button";
import { Callout } from "./Callout";
import styles from "./states.module.css";

export function Loading() {
  return (
    <p role="status" className={styles.loading}>
      <LoaderCircle aria-hidden className="spinning" />
      Loading…
    </p>
  );
}

/** Says what would be here, and how to get some. */
export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className={styles.empty}>
      <span className={styles.emblem}>
        <Icon aria-hidden />
      </span>
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** Shows nothing without an error. */
export function ErrorNote({ error, onRetry }: { error: Error | null; onRetry?: () => void }) {
  const isConnected = useConnection() === "connected";
  if (!error) return null;
  // The note stays, since what was asked for is not sent again by itself.
  const isBack = isConnected && error instanceof ApiError && error.status === 0;
  const problems =
    error instanceof ApiError ? error.problems.filter((each) => !error.message.includes(each.message.slice(1))) : [];
  const retry = onRetry && (
    <Button isSmall onClick={onRetry}>
      Try again
    </Button>
  );
  return (
    <Callout tone={isBack ? "warn" : "bad"} role="alert" actions={retry}>
      <p className="wrapped">
        {isBack ? "That got no answer while the server was away. It is back, so try again." : error.message}
      </p>
      {problems.map((problem, index) => (
        <p key={index} className="wrapped">
          {problem.line !== null && `Line ${problem.line}: `}
          {problem.message}
        </p>
      ))}
    </Callout>
  );
}

interface Query<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** A query's loading and error states. What was read before an error stays on the screen. */
export function Loaded<Data>({ query, children }: { query: Query<Data>; children: (data: Data) => ReactNode }) {
  return (
    <>
      <ErrorNote error={query.error} onRetry={() => void query.refetch()} />
      {query.data === undefined ? !query.error && <Loading /> : children(query.data)}
    </>
  );
}

export function LoadMore({
  pages,
}: {
  pages: Pick<UseInfiniteQueryResult, "hasNextPage" | "isFetchingNextPage" | "fetchNextPage">;
}) {
  if (!pages.hasNextPage) return null;
  return (
    <div className={styles.more}>
      <Button isBusy={pages.isFetchingNextPage} onClick={() => void pages.fetchNextPage()}>
        Show more
      </Button>
    </div>
  );
}
