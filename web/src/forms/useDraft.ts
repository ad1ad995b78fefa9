import { useState } from "react";

import type { Slot } from "./edits";
import { yaml, type Notation } from "./readings";

interface Draft {
  text: string;
  /** The value that the document had when last looked at. */
  seen: string;
  /** What has been sent and has not come back yet, oldest first. */
  awaited: string[];
}

function fingerprint(value: unknown): string {
  return `${typeof value} ${yaml.write(value)}`;
}

/**
 * The text of a field. What is typed stays as typed, and is sent whenever it can be read, or with `isHeld` on
 * `commit`. Any value that this field did not send replaces it.
 */
export function useDraft({ value, edit }: Slot, notation: Notation, isHeld: boolean) {
  const [draft, setDraft] = useState<Draft>();
  const now = draft && fingerprint(value);
  if (draft && now !== undefined && now !== draft.seen) {
    const index = draft.awaited.indexOf(now);
    setDraft(index < 0 ? undefined : { ...draft, seen: now, awaited: draft.awaited.slice(index + 1) });
  }

  const type = (text: string, isToSend = !isHeld) => {
    const next = { seen: fingerprint(value), awaited: [], ...draft, text };
    const reading = notation.read(text);
    if (isToSend && "value" in reading && fingerprint(reading.value) !== (next.awaited.at(-1) ?? next.seen)) {
      next.awaited = [...next.awaited, fingerprint(reading.value)];
      edit([], reading.value);
    }
    setDraft(next);
  };

  const reading = draft && notation.read(draft.text);
  const fault = reading && "error" in reading ? reading : undefined;
  const commit = () => {
    if (!draft || fault) return;
    if (isHeld) type(draft.text, true);
    setDraft(undefined);
  };
  return {
    text: draft?.text ?? notation.write(value),
    fault,
    type,
    commit,
    revert: draft && (() => setDraft(undefined)),
  };
}
