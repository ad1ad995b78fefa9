import { useState } from "react";

import { answerOf, api, type Schemas } from "../api/client";
import { useAction } from "../api/queries";
import { ActionDialog } from "../ui/ActionDialog";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { isUnended, ticketLooks } from "./statuses";
import { TicketFields, type Draft } from "./TicketFields";

const NAMES = { title: "title", body: "description", assignee: "assignee", status: "status" };
type Key = keyof Draft;
const KEYS = Object.keys(NAMES) as Key[];

function draftOf({ title, body, assignee, status }: Schemas["Ticket"]): Draft {
  return { title, body, assignee: assignee ?? "", status: isUnended(status) ? status : "open" };
}

/** Only the fields that were changed are sent, and none over a change that this person has not seen. */
export function EditDialog({ ticket, onClose }: { ticket: Schemas["Ticket"]; onClose: () => void }) {
  const [seen, setSeen] = useState(() => draftOf(ticket));
  const [draft, setDraft] = useState(seen);
  const [theirs, setTheirs] = useState(seen);
  const changed = KEYS.filter((key) => draft[key] !== seen[key]);
  const clashesWith = (other: Draft) => changed.filter((key) => other[key] !== seen[key] && other[key] !== draft[key]);

  const edit = useAction(async () => {
    const params = { path: { ticket: ticket.id } };
    const stored = await answerOf(api.GET("/api/v1/tickets/{ticket}", { params }));
    // The server refuses to change one that has ended, and says why.
    const latest = isUnended(stored.status) ? draftOf(stored) : seen;
    setTheirs(latest);
    if (clashesWith(latest).length > 0) return;
    const body = Object.fromEntries(changed.map((key) => [key, draft[key]]));
    if (changed.length > 0) await api.PATCH("/api/v1/tickets/{ticket}", { params, body });
    onClose();
  });
  const settle = (key: Key, winner: Draft) => {
    setSeen({ ...seen, [key]: theirs[key] });
    setDraft({ ...draft, [key]: winner[key] });
  };
  return (
    <ActionDialog title={`Edit ${ticket.id}`} verb="Save" action={edit} onClose={onClose}>
      {clashesWith(theirs).map((key) => (
        <Callout key={key} tone="warn" role="alert" title={`Not saved: someone has changed the ${NAMES[key]} to`}>
          <div className="stack">
            <p className="wrapped">
              {key === "status" ? ticketLooks[theirs.status].label : theirs[key] || "(nothing)"}
            </p>
            <div className="row">
              <Button isSmall onClick={() => settle(key, draft)}>
                Keep mine
              </Button>
              <Button isSmall onClick={() => settle(key, theirs)}>
                Take theirs
              </Button>
            </div>
          </div>
        </Callout>
      ))}
      <TicketFields draft={draft} onChange={(change) => setDraft({ ...draft, ...change })} />
    </ActionDialog>
  );
}
