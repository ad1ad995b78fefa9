import { useQuery } from "@tanstack/react-query";
import { Check, Pencil } from "lucide-react";
import { useState } from "react";
import { Link, useParams } from "react-router";

import type { Schemas } from "../api/client";
import { POLL_MS } from "../api/queries";
import { links } from "../shell/links";
import { Button } from "../ui/Button";
import { Card, Facts } from "../ui/Card";
import { shortId } from "../ui/format";
import { LookBadge } from "../ui/LookBadge";
import { Markdown } from "../ui/Markdown";
import { Screen } from "../ui/Screen";
import { Loaded } from "../ui/states";
import { Time } from "../ui/time";
import { Value } from "../values/Value";
import { EditDialog } from "./EditDialog";
import { ticketQuery } from "./reading";
import { isUnended, ticketLooks } from "./statuses";
import { EndDialog, type Ending } from "./TicketDialogs";
import { History, Parts, WaitingRuns } from "./TicketRelations";

export default function TicketScreen() {
  const { ticket: name = "" } = useParams();
  return <NamedTicket key={name} name={name} />;
}

function NamedTicket({ name }: { name: string }) {
  const query = useQuery({ ...ticketQuery(name), refetchInterval: POLL_MS });
  const [dialog, setDialog] = useState<Ending | "edit" | null>(null);
  const ticket = query.data;
  const close = () => setDialog(null);
  const actions = ticket && isUnended(ticket.status) && (
    <>
      <Button icon={Pencil} onClick={() => setDialog("edit")}>
        Edit
      </Button>
      <Button onClick={() => setDialog("cancel")}>Cancel the ticket</Button>
      <Button variant="danger" onClick={() => setDialog("fail")}>
        Fail
      </Button>
      <Button variant="primary" icon={Check} onClick={() => setDialog("complete")}>
        Complete
      </Button>
    </>
  );
  return (
    <Screen
      title={ticket?.id ?? name}
      trail={[{ label: "Tickets", to: links.tickets() }]}
      badges={ticket && <LookBadge look={ticketLooks[ticket.status]} />}
      actions={actions}
      layout="narrow"
    >
      <Loaded query={query}>{(each) => <Details ticket={each} />}</Loaded>
      {ticket && dialog === "edit" && <EditDialog ticket={ticket} onClose={close} />}
      {ticket && dialog && dialog !== "edit" && <EndDialog ticket={ticket} ending={dialog} onClose={close} />}
    </Screen>
  );
}

function Details({ ticket }: { ticket: Schemas["Ticket"] }) {
  const { id, body, parent, runId, result } = ticket;
  const isOpen = isUnended(ticket.status);
  return (
    <>
      <Card>
        <h2 className="wrapped">{ticket.title}</h2>
        <Facts
          facts={{
            Assignee: ticket.assignee ?? "Nobody",
            "Part of": parent && <Link to={links.ticket(parent)}>{parent}</Link>,
            "Made by": runId && <Link to={links.run(runId)}>Run {shortId(runId)}</Link>,
            Created: <Time at={ticket.createdAt} />,
            [isOpen ? "Updated" : "Ended"]: <Time at={ticket.updatedAt} />,
          }}
        />
      </Card>
      {body.trim() && (
        <Card title="Description">
          <Markdown text={body} />
        </Card>
      )}
      {result !== null && <Value value={result} label="Result" />}
      {isOpen && <WaitingRuns ticket={id} />}
      <Parts parent={id} />
      <History ticket={ticket} />
    </>
  );
}
