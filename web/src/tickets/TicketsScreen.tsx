import { Plus, SearchX, Ticket } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "react-router";

import { api } from "../api/client";
import { usePages } from "../api/queries";
import { Button } from "../ui/Button";
import { Card } from "../ui/Card";
import { Screen } from "../ui/Screen";
import { Empty, Loaded, LoadMore } from "../ui/states";
import { isStatus, ticketLooks, UNENDED } from "./statuses";
import { NewTicketDialog } from "./TicketDialogs";
import { TicketTable } from "./TicketTable";

export default function TicketsScreen() {
  const [query, setQuery] = useSearchParams();
  const [isCreating, setIsCreating] = useState(false);
  const [chosen, assignee] = [query.get("status") ?? "", query.get("assignee") ?? ""];
  // The address lags behind the keys, so the field cannot take its text from there.
  const [typed, setTyped] = useState<string>();
  const status = chosen === "unended" ? UNENDED : isStatus(chosen) ? [chosen] : undefined;
  const filters = { status, assignee: assignee.trim() || undefined };
  const pages = usePages(["tickets", filters], (cursor, signal) =>
    api.GET("/api/v1/tickets", { params: { query: { ...filters, cursor } }, signal }),
  );
  const filter = (change: Record<string, string>) =>
    setQuery(
      Object.entries({ status: chosen, assignee, ...change }).filter(([, value]) => value),
      { replace: true },
    );
  const create = (
    <Button variant="primary" icon={Plus} onClick={() => setIsCreating(true)}>
      New ticket
    </Button>
  );
  const none =
    status || filters.assignee ? (
      <Empty icon={SearchX} title="No ticket matches">
        {filters.assignee && <p>An assignee's name must be given in full.</p>}
        <Button onClick={() => setQuery({}, { replace: true })}>Clear the filters</Button>
      </Empty>
    ) : (
      <Empty icon={Ticket} title="No tickets yet">
        <p>A ticket is a piece of work for a person or a pipeline. Runs can create them, and wait for them.</p>
      </Empty>
    );
  return (
    <Screen title="Tickets" actions={create}>
      <div role="search" className="row">
        <select
          aria-label="Status"
          value={status ? chosen : ""}
          onChange={(event) => filter({ status: event.target.value })}
        >
          <option value="">Any status</option>
          <option value="unended">Not ended</option>
          {Object.entries(ticketLooks).map(([value, { label }]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
        <input
          type="search"
          size={14}
          aria-label="Assignee"
          placeholder="Any assignee"
          value={typed ?? assignee}
          onChange={({ target }) => {
            setTyped(target.value);
            filter({ assignee: target.value });
          }}
          onBlur={() => setTyped(undefined)}
        />
      </div>
      <Loaded query={pages}>
        {(tickets) => (
          <Card isFlush>
            {tickets.length === 0 ? none : <TicketTable label="Tickets" tickets={tickets} />}
            <LoadMore pages={pages} />
          </Card>
        )}
      </Loaded>
      {isCreating && <NewTicketDialog onClose={() => setIsCreating(false)} />}
    </Screen>
  );
}
