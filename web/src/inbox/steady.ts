import type { Schemas } from "../api/client";

export interface Held {
  key: string;
  entry: Schemas["InboxEntry"];
  isGone: boolean;
}

/** A gate that asks again, and a plan's next revision, are new entries. */
function keyOf({ since, gate, plan, review }: Schemas["InboxEntry"]): string {
  return JSON.stringify([since, gate?.runId, gate?.step, plan?.id, plan?.revision, review?.runId]);
}

/**
 * The list after a refresh. Nothing on the screen may move, or a tap would land on another gate: so what has left
 * keeps its place, and what is new goes at the end. `isWhole` is false while later pages are unread.
 */
export function steadied(shown: readonly Held[], latest: readonly Schemas["InboxEntry"][], isWhole: boolean): Held[] {
  const waiting = new Map(latest.map((entry) => [keyOf(entry), entry]));
  const lastRead = latest.at(-1)?.since ?? "";
  const kept = shown.map(({ key, entry, isGone }) => {
    const now = waiting.get(key);
    waiting.delete(key);
    return { key, entry: now ?? entry, isGone: !now && (isGone || isWhole || entry.since < lastRead) };
  });
  return [...kept, ...[...waiting].map(([key, entry]) => ({ key, entry, isGone: false }))];
}
