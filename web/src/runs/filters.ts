import type { Schemas } from "../api/client";

export type Run = Schemas["RunSummary"];

export const STATUSES: Run["status"][] = ["running", "pending", "suspended", "failed", "completed", "cancelled"];

const HOUR_MS = 3_600_000;
export const SPANS = new Map([
  ["hour", { label: "Last hour", ms: HOUR_MS }],
  ["day", { label: "Last 24 hours", ms: 24 * HOUR_MS }],
  ["week", { label: "Last 7 days", ms: 7 * 24 * HOUR_MS }],
  ["month", { label: "Last 30 days", ms: 30 * 24 * HOUR_MS }],
]);

export interface Filter {
  statuses: Run["status"][];
  template?: string;
  /** A key of `SPANS`, or "custom" for `since` and `until`. */
  time?: string;
  since?: number;
  until?: number;
}

/** What an address gets wrong is left out. */
export function filterOf(query: URLSearchParams): Filter {
  const [since, until] = ["since", "until"].map((name) => timeOf(query.get(name) ?? ""));
  const time = query.get("time") ?? "";
  const isCustom = time === "custom" || since !== undefined || until !== undefined;
  return {
    statuses: STATUSES.filter((status) => query.getAll("status").includes(status)),
    template: query.get("template") || undefined,
    time: isCustom ? "custom" : SPANS.has(time) ? time : undefined,
    since,
    until,
  };
}

export function timeOf(text: string): number | undefined {
  const time = /^\d{4}-/.test(text) ? Date.parse(text) : NaN;
  // An input passes through the years 2, 20 and 202 while one is typed.
  return time >= 0 && time < Date.UTC(9999, 0) ? time : undefined;
}

export function isoOf(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}

export function isNarrowed({ statuses, template, time }: Filter): boolean {
  return statuses.length > 0 || template !== undefined || time !== undefined;
}

export function earliest(filter: Filter): number | undefined {
  const span = SPANS.get(filter.time ?? "");
  return span ? Date.now() - span.ms : filter.since;
}

export function startOf(run: Run): number {
  return Date.parse(run.startedAt ?? "");
}

export function admits(filter: Filter, run: Run): boolean {
  const startedAt = startOf(run);
  return (
    (filter.statuses.length === 0 || filter.statuses.includes(run.status)) &&
    (filter.template ?? run.templateId) === run.templateId &&
    startedAt >= (earliest(filter) ?? -Infinity) &&
    startedAt <= (filter.until ?? Infinity)
  );
}
