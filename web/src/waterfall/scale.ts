/** The waterfall's time axis, on which long stretches with nothing at work are folded. */

import type { Schemas } from "../api/client";

export interface Span {
  start: number;
  end: number;
}

/** `from` and `to` are shares of the axis' width. */
export interface Stretch extends Span {
  from: number;
  to: number;
  isFolded: boolean;
}

export interface Scale {
  stretches: Stretch[];
  /** The share of the width that lies before a time. */
  at: (time: number) => number;
}

type Timed = Pick<Schemas["LiveStep"], "startedAt" | "finishedAt" | "status">;

const SHORTEST_FOLD_MS = 5000;
const LEAST_UNFOLDED_MS = 1000;
const MOST_FOLDS = 5;
const FOLD_SHARE = 0.07;
/** How many times longer than all that stays unfolded a stretch must be. */
const FOLD_RATIO = 4;

/** An open step has no end yet. One with only one of its times, such as a join with no body, is a point. */
export function spanOf({ startedAt, finishedAt, status }: Timed, now: number): Span | null {
  const began = startedAt ?? (status === "completed" ? finishedAt : null);
  if (began === null) return null;
  const start = Date.parse(began);
  const isOpen = ["pending", "running", "suspended"].includes(status);
  return { start, end: Math.max(start, finishedAt !== null ? Date.parse(finishedAt) : isOpen ? now : start) };
}

/**
 * A step's times do not say how much of them it waited: an answered gate looks like a long script. So what is folded
 * is any stretch in which nothing began or ended, and which dwarfs the rest.
 */
export function scaleOf(moments: number[]): Scale {
  const times = [...new Set(moments)].sort((one, other) => one - other);
  const first = times[0] ?? 0;
  const last = Math.max(times.at(-1) ?? 0, first + 1);
  const folds = foldsAmong(times.slice(1).map((end, index) => ({ start: times[index] ?? end, end })));
  const unfolded = folds.reduce((rest, fold) => rest - length(fold), last - first);
  const perMs = (1 - folds.length * FOLD_SHARE) / unfolded;
  const stretches: Stretch[] = [];
  const extend = (end: number, isFolded: boolean) => {
    const { end: start, to: from } = stretches.at(-1) ?? { end: first, to: 0 };
    if (end > start)
      stretches.push({ start, end, from, to: from + (isFolded ? FOLD_SHARE : (end - start) * perMs), isFolded });
  };
  for (const fold of folds.sort((one, other) => one.start - other.start)) {
    extend(fold.start, false);
    extend(fold.end, true);
  }
  extend(last, false);
  const at = (time: number) => {
    const stretch = stretches.find(({ end }) => time <= end);
    if (!stretch) return 1;
    return stretch.from + ((stretch.to - stretch.from) * Math.max(0, time - stretch.start)) / length(stretch);
  };
  return { stretches, at };
}

/** The longest few lulls, down to the last that dwarfs all shorter ones together. */
function foldsAmong(lulls: Span[]): Span[] {
  const longest = lulls.sort((one, other) => length(other) - length(one)).slice(0, MOST_FOLDS);
  let [rest, count] = [lulls.reduce((sum, lull) => sum + length(lull), 0), 0];
  for (const [index, lull] of longest.entries()) {
    rest -= length(lull);
    // Mere moments between steps are not worth the width, unless a lull is all else that there is.
    const isWorthIt = rest >= LEAST_UNFOLDED_MS || (index === 0 && rest > 0);
    if (isWorthIt && length(lull) >= Math.max(SHORTEST_FOLD_MS, FOLD_RATIO * rest)) count = index + 1;
  }
  return longest.slice(0, count);
}

function length({ start, end }: Span): number {
  return end - start;
}

const UNITS = [
  { name: "d", ms: 86_400_000, steps: [1, 2, 5, 10, 20, 50, 100, 500, 5000] },
  { name: "h", ms: 3_600_000, steps: [1, 2, 3, 6, 12] },
  { name: "min", ms: 60_000, steps: [1, 2, 5, 10, 15, 30] },
  { name: "s", ms: 1000, steps: [1, 2, 5, 10, 15, 30] },
  { name: "ms", ms: 1, steps: [1, 2, 5, 10, 20, 50, 100, 200, 500] },
];
const STEPS = UNITS.flatMap(({ ms, steps }) => steps.map((step) => step * ms)).sort((one, other) => one - other);
const TICK_PX = 84;
const LABEL_PX = 44;

export interface Tick {
  at: number;
  label: string;
}

/** Round times since `origin`, the start of the run. After a fold they count anew, with a plus. */
export function ticksOf({ stretches, at }: Scale, origin: number, width: number): Tick[] {
  return stretches.flatMap((stretch, index) => {
    if (stretch.isFolded) return [];
    const msPerPx = length(stretch) / ((stretch.to - stretch.from) * width);
    const step = STEPS.find((each) => each >= TICK_PX * msPerPx) ?? length(stretch);
    const isAnew = index > 0 && (origin < stretch.start || origin > stretch.end);
    const zero = isAnew || origin > stretch.end ? stretch.start : origin;
    const ticks = [];
    for (
      let since = Math.ceil((stretch.start - zero) / step) * step;
      zero + since + LABEL_PX * msPerPx <= stretch.end;
      since += step
    ) {
      ticks.push({ at: at(zero + since), label: (since < 0 ? "−" : isAnew ? "+" : "") + exactly(Math.abs(since)) });
    }
    return ticks;
  });
}

const FOLD_LABEL_PX = 52;

interface FoldLabel extends Pick<Stretch, "from" | "to"> {
  ms: number;
}

/** Folds that are too close for a label each share one, with the sum of their lengths. */
export function foldLabelsOf({ stretches }: Scale, width: number): FoldLabel[] {
  const labels: FoldLabel[] = [];
  for (const fold of stretches.filter(({ isFolded }) => isFolded)) {
    const last = labels.at(-1);
    if (last && ((fold.from + fold.to - last.from - last.to) / 2) * width < FOLD_LABEL_PX) {
      last.to = fold.to;
      last.ms += length(fold);
    } else labels.push({ from: fold.from, to: fold.to, ms: length(fold) });
  }
  return labels;
}

function exactly(ms: number): string {
  const unit = UNITS.find((each) => ms >= each.ms);
  if (!unit) return "0";
  const left = ms % unit.ms;
  if (unit.name === "s" || left === 0) return `${ms / unit.ms} ${unit.name}`;
  return `${Math.floor(ms / unit.ms)} ${unit.name} ${exactly(left)}`;
}
