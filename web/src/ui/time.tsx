import { useSyncExternalStore } from "react";

import { duration, relative } from "./format";

let now = Date.now();
const listeners = new Set<() => void>();

setInterval(() => {
  now = Date.now();
  for (const listener of listeners) listener();
}, 1000);

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Something made from the time of day. It renders again only when that has changed, once a second at most. */
export function useClock<Value extends string | number>(read: (now: number) => Value): Value {
  return useSyncExternalStore(subscribe, () => read(now));
}

export function Time({ at }: { at: string }) {
  const time = new Date(at);
  return (
    <time dateTime={at} title={time.toLocaleString()} className="figure">
      {useClock((now) => relative(time.getTime(), now))}
    </time>
  );
}

/** It counts on until there is an end. */
export function Duration({ of }: { of: { startedAt: string | null; finishedAt: string | null } }) {
  const { startedAt, finishedAt } = of;
  const text = useClock((now) => {
    if (startedAt === null) return "–";
    if (finishedAt !== null) return duration(Date.parse(finishedAt) - Date.parse(startedAt));
    const seconds = Math.max(0, Math.floor((now - Date.parse(startedAt)) / 1000));
    return seconds < 10 ? `${seconds} s` : duration(seconds * 1000);
  });
  return <span className="figure">{text}</span>;
}
