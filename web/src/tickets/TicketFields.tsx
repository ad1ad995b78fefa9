import { Field } from "../ui/Field";
import { isUnended, ticketLooks, UNENDED, type Unended } from "./statuses";
import styles from "./Tickets.module.css";

export interface Draft {
  title: string;
  body: string;
  assignee: string;
  status: Unended;
}

export function TicketFields({ draft, onChange }: { draft: Draft; onChange: (change: Partial<Draft>) => void }) {
  return (
    <>
      <Field label="Title">
        <input required value={draft.title} onChange={({ target }) => onChange({ title: target.value })} />
      </Field>
      <Field label="Description" note="Markdown">
        <textarea value={draft.body} onChange={({ target }) => onChange({ body: target.value })} />
      </Field>
      <div className={styles.pair}>
        <Field label="Assignee" hint="Assigning may start a run, if a trigger listens for it.">
          <input
            placeholder="Nobody"
            value={draft.assignee}
            onChange={({ target }) => onChange({ assignee: target.value })}
          />
        </Field>
        <Field label="Status">
          <select
            value={draft.status}
            onChange={({ target: { value } }) => isUnended(value) && onChange({ status: value })}
          >
            {UNENDED.map((status) => (
              <option key={status} value={status}>
                {ticketLooks[status].label}
              </option>
            ))}
          </select>
        </Field>
      </div>
    </>
  );
}
