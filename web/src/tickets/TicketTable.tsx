import type { Schemas } from "../api/client";
import { links } from "../shell/links";
import { LookBadge } from "../ui/LookBadge";
import { RowLink, Table, type Column } from "../ui/Table";
import { Time } from "../ui/time";
import { ticketLooks } from "./statuses";
import styles from "./Tickets.module.css";

const columns: Column<Schemas["Ticket"]>[] = [
  { name: "Ticket", cell: (ticket) => <span className="soft figure">{ticket.id}</span> },
  {
    name: "Title",
    kind: "main",
    cell: ({ id, title, parent }) => (
      <>
        <RowLink to={links.ticket(id)}>{title}</RowLink>{" "}
        {parent && <span className="soft small">part of {parent}</span>}
      </>
    ),
  },
  { name: "Status", cell: (ticket) => <LookBadge look={ticketLooks[ticket.status]} /> },
  {
    name: "Assignee",
    isMinor: true,
    cell: (ticket) => <div className={styles.assignee}>{ticket.assignee ?? "–"}</div>,
  },
  { name: "Updated", isMinor: true, cell: (ticket) => <Time at={ticket.updatedAt} /> },
];

export function TicketTable({ label, tickets }: { label: string; tickets: Schemas["Ticket"][] }) {
  return <Table label={label} columns={columns} rows={tickets} keyOf={(ticket) => ticket.id} />;
}
