import { Plus } from "lucide-react";
import { useEffect, useState } from "react";

import { api, type Schemas } from "../api/client";
import { usePages } from "../api/queries";
import { RelatedRuns } from "../spaces/RelatedRuns";
import { Button } from "../ui/Button";
import { Card } from "../ui/Card";
import { ErrorNote, LoadMore } from "../ui/states";
import { Time } from "../ui/time";
import { isStatus, ticketLooks } from "./statuses";
import { NewTicketDialog } from "./TicketDialogs";
import styles from "./Tickets.module.css";
import { TicketTable } from "./TicketTable";

export function WaitingRuns({ ticket }: { ticket: string }) {
  const pages = usePages(["waiting runs", ticket], (cursor, signal) =>
    api.GET("/api/v1/tickets/{ticket}/waiting-runs", { params: { path: { ticket }, query: { cursor } }, signal }),
  );
  return <RelatedRuns title="Runs that wait for it" pages={pages} />;
}

export function Parts({ parent }: { parent: string }) {
  const [isCreating, setIsCreating] = useState(false);
  const pages = usePages(["tickets", { parent }], (cursor, signal) =>
    api.GET("/api/v1/tickets", { params: { query: { parent, cursor } }, signal }),
  );
  const add = (
    <Button isSmall icon={Plus} onClick={() => setIsCreating(true)}>
      Add a part
    </Button>
  );
  return (
    <>
      <ErrorNote error={pages.error} />
      {pages.data?.length ? (
        <Card title="Parts" actions={add} isFlush>
          <TicketTable label="Parts" tickets={pages.data} />
          <LoadMore pages={pages} />
        </Card>
      ) : (
        <div>{add}</div>
      )}
      {isCreating && <NewTicketDialog parent={parent} onClose={() => setIsCreating(false)} />}
    </>
  );
}

export function History({ ticket: { id, createdAt, updatedAt } }: { ticket: Schemas["Ticket"] }) {
  const pages = usePages(
    ["ticket history", id],
    (cursor, signal) =>
      api.GET("/api/v1/tickets/{ticket}/history", { params: { path: { ticket: id }, query: { cursor } }, signal }),
    false,
  );
  // It is a search through events, so it is repeated only when the ticket has changed.
  const { refetch } = pages;
  useEffect(() => void refetch(), [refetch, updatedAt]);
  return (
    <Card title="History">
      <ol className={styles.history}>
        <li>
          Created <Time at={createdAt} />
        </li>
        {pages.data?.map(({ at, status, assignee }, index) => (
          <li key={index}>
            {status === null
              ? `Assigned to ${assignee ?? "nobody"}`
              : `Marked as ${isStatus(status) ? ticketLooks[status].label.toLowerCase() : status}`}
            <Time at={at} />
          </li>
        ))}
      </ol>
      <ErrorNote error={pages.error} onRetry={() => void refetch()} />
      <LoadMore pages={pages} />
    </Card>
  );
}
