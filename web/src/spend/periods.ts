import type { Schemas } from "../api/client";

export type Cost = Pick<Schemas["DaySpend"], "costUsd" | "unpricedCalls" | "tokens">;
export interface Range {
  since: string;
  until: string;
}
/** A day or a month. */
export interface Period extends Cost {
  key: string;
  label: string;
  shortLabel: string;
}

const DAY_MS = 86_400_000;
const MOST_DAYS_APART = 100;
const MOST_YEARS = 10;

/** All days are UTC's, as the server cuts them. */
export const RANGES = new Map<string, { label: string; of: (today: string) => Range }>([
  ["7", { label: "Last 7 days", of: (today) => ({ since: shifted(today, -6), until: today }) }],
  ["30", { label: "Last 30 days", of: (today) => ({ since: shifted(today, -29), until: today }) }],
  ["90", { label: "Last 90 days", of: (today) => ({ since: shifted(today, -89), until: today }) }],
  ["month", { label: "This month", of: monthUpTo }],
  ["last-month", { label: "Last month", of: (today) => monthUpTo(shifted(monthUpTo(today).since, -1)) }],
]);

function monthUpTo(day: string): Range {
  return { since: `${day.slice(0, 8)}01`, until: day };
}

function shifted(day: string, days: number): string {
  return new Date(Date.parse(day) + days * DAY_MS).toISOString().slice(0, 10);
}

export function dayCount({ since, until }: Range): number {
  return (Date.parse(until) - Date.parse(since)) / DAY_MS + 1;
}

export function objectionTo(range: Range): string | null {
  const isDay = (day: string) => !Number.isNaN(Date.parse(day)) && shifted(day, 0) === day;
  if (!isDay(range.since) || !isDay(range.until)) return "Choose a first and a last day.";
  if (dayCount(range) < 1) return "The range ends before it begins.";
  return dayCount(range) > MOST_YEARS * 366 ? `Choose a range of at most ${MOST_YEARS} years.` : null;
}

export function unitOf(range: Range): "day" | "month" {
  return dayCount(range) > MOST_DAYS_APART ? "month" : "day";
}

/** Each of the range, also those in which nothing was spent. */
export function periodsOf(report: Range & Pick<Schemas["SpendReport"], "days">): Period[] {
  const isDaily = unitOf(report) === "day";
  const spent = new Map(report.days.map((each) => [each.day, each]));
  const days = new Map<string, Cost[]>();
  for (let index = 0; index < dayCount(report); index++) {
    const day = shifted(report.since, index);
    const key = isDaily ? day : day.slice(0, 7);
    days.set(key, [...(days.get(key) ?? []), ...[spent.get(day) ?? []].flat()]);
  }
  const long = formatter(
    isDaily ? { weekday: "short", month: "short", day: "numeric" } : { month: "long", year: "numeric" },
  );
  const short = formatter(isDaily ? { month: "short", day: "numeric" } : { month: "short", year: "numeric" });
  return [...days].map(([key, costs]) => ({ key, label: long(key), shortLabel: short(key), ...sum(costs) }));
}

export function formatter(options: Intl.DateTimeFormatOptions): (day: string) => string {
  const format = new Intl.DateTimeFormat(undefined, { ...options, timeZone: "UTC" });
  return (day) => format.format(Date.parse(day));
}

function sum(costs: Cost[]): Cost {
  const total = (of: (cost: Cost) => number) => costs.reduce((sofar, cost) => sofar + of(cost), 0);
  const [costUsd, unpricedCalls] = [total((each) => each.costUsd ?? 0), total((each) => each.unpricedCalls)];
  return {
    costUsd: costUsd === 0 && unpricedCalls > 0 ? null : costUsd,
    unpricedCalls,
    tokens: { input: total((each) => each.tokens.input), output: total((each) => each.tokens.output) },
  };
}
