import type { Schemas } from "../../api/client";

export type Entry = Schemas["TranscriptEntry"];

export interface Turn {
  entry: Entry;
  /** Of a call, once it has one. */
  outcome?: Entry;
}

/** Gives each call its outcome. An id can come again, in another conversation or once its call is answered. */
export function turnsOf(entries: readonly Entry[]): Turn[] {
  const turns: Turn[] = [];
  const unanswered = new Map<string, Turn>();
  for (const entry of entries) {
    const id = JSON.stringify([entry.attempt, entry.thread, entry.callId]);
    const call = ["result", "error", "refused"].includes(entry.kind) ? unanswered.get(id) : undefined;
    const turn = { entry };
    if (call) {
      call.outcome = entry;
      unanswered.delete(id);
    } else if (entry.kind !== "message" || entry.text.trim() !== "") turns.push(turn);
    if (entry.kind === "call") unanswered.set(id, turn);
  }
  return turns;
}

/** Most arguments are JSON, and so is an answer to a schema. Any other text stays as it is. */
export function parsed({ text }: Entry): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
