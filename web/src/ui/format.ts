import type { Schemas } from "../api/client";

export function shortId(id: string): string {
  return id.slice(0, 8);
}

/** "1 step", "2,000 steps". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/** Cents, and more places for a small sum, which is never shown as nothing. */
export function dollars(usd: number): string {
  if (usd > 0 && usd < 0.0001) return "<$0.0001";
  return `$${usd.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: usd < 1 ? 4 : 2 })}`;
}

/** A call with no price is never counted as free. */
export function cost({ costUsd, unpricedCalls }: Pick<Schemas["Step"], "costUsd" | "unpricedCalls">): string {
  if (costUsd === null) return "unpriced";
  if (unpricedCalls > 0) return `${dollars(costUsd)} + ${unpricedCalls} unpriced`;
  return costUsd === 0 ? "–" : dollars(costUsd);
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  const hours = Math.floor(minutes / 60);
  return hours < 24 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

/** "5 min ago", "in 2 h", and the date from a week away. */
export function relative(time: number, now: number): string {
  const minutes = Math.floor(Math.abs(time - now) / 60_000);
  if (minutes < 1) return time - now > 2000 ? "in under a minute" : "just now";
  if (minutes >= 7 * 24 * 60) return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
  const hours = Math.floor(minutes / 60);
  const span = hours < 1 ? `${minutes} min` : hours < 24 ? `${hours} h` : counted(Math.floor(hours / 24), "day");
  return time > now ? `in ${span}` : `${span} ago`;
}

export function bytes(count: number): string {
  if (count < 1000) return `${count} B`;
  return count < 999_950 ? `${(count / 1e3).toFixed(1)} kB` : `${(count / 1e6).toFixed(1)} MB`;
}
