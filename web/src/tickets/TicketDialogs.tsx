import { useState } from "react";
import { useNavigate } from "react-router";

import { answerOf, api, type Schemas } from "../api/client";
import { useIdempotencyKey } from "../api/idempotency";
import { useAction } from "../api/queries";
import { links } from "../shell/links";
import { ActionDialog } from "../ui/ActionDialog";
import { Field } from "../ui/Field";
import { TicketFields, type Draft } from "./TicketFields";

interface Props {
  ticket: Schemas["Ticket"];
  onClose: () => void;
}

export function NewTicketDialog({ parent, onClose }: { parent?: string; onClose: () => void }) {
  const navigate = useNavigate();
  const [draft, setDraft] = useState<Draft>({ title: "", body: "", assignee: "", status: "open" });
  const idempotencyKey = useIdempotencyKey(draft);
  const body = { ...draft, assignee: draft.assignee.trim() || null, parent, idempotencyKey };
  const create = useAction(
    () => answerOf(api.POST("/api/v1/tickets", { body })),
    (ticket) => {
      onClose();
      if (parent === undefined) void navigate(links.ticket(ticket.id));
    },
  );
  return (
    <ActionDialog
      title={parent ? `New part of ${parent}` : "New ticket"}
      verb="Create"
      action={create}
      onClose={onClose}
    >
      <TicketFields draft={draft} onChange={(change) => setDraft({ ...draft, ...change })} />
    </ActionDialog>
  );
}

const endings = {
  complete: { verb: "Complete", field: "Result" },
  fail: { verb: "Fail", field: "What went wrong" },
  cancel: { verb: "Cancel", field: "Reason" },
};
export type Ending = keyof typeof endings;

export function EndDialog({ ticket: { id }, ending, onClose }: Props & { ending: Ending }) {
  const [text, setText] = useState("");
  const [isJson, setIsJson] = useState(false);
  const { verb, field } = endings[ending];
  const end = useAction(async () => {
    const result = isJson ? parsed(text) : text || null;
    await api.POST(`/api/v1/tickets/{ticket}/${ending}`, { params: { path: { ticket: id } }, body: { result } });
  }, onClose);
  return (
    <ActionDialog
      title={`${verb} ${id}?`}
      verb={`${verb} the ticket`}
      closeLabel="Go back"
      isDanger={ending !== "complete"}
      action={end}
      onClose={onClose}
    >
      <p>Runs that wait only for it go on. An ended ticket never changes.</p>
      <Field label={field} note="optional" hint="Steps that await the ticket get this as its result.">
        <textarea value={text} onChange={({ target }) => setText(target.value)} />
      </Field>
      <label className="row">
        <input type="checkbox" checked={isJson} onChange={({ target }) => setIsJson(target.checked)} />
        Read it as JSON
      </label>
    </ActionDialog>
  );
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text, (_, value: unknown) => {
      if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
        throw new RangeError("a number is too large to be kept exactly. Put it in quotes");
      }
      return value;
    });
  } catch (error) {
    throw new Error(`This cannot be read as JSON: ${(error as Error).message}.`, { cause: error });
  }
}
