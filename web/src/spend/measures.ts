import { cost, dollars } from "../ui/format";
import type { Cost } from "./periods";

/** What the bars show. */
export interface Measure {
  name: "cost" | "tokens";
  /** The parts of one bar, from its foot. */
  parts: (spent: Cost) => number[];
  /** The axis has no finer step. */
  least: number;
  onAxis: (value: number) => string;
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export const COST: Measure = {
  name: "cost",
  parts: (spent) => [spent.costUsd ?? 0],
  least: 0.0001,
  onAxis: (usd) => (Number.isInteger(usd) ? `$${compact.format(usd)}` : dollars(usd)),
};

export const TOKENS: Measure = {
  name: "tokens",
  parts: ({ tokens }) => [tokens.input, tokens.output],
  least: 1,
  onAxis: (count) => compact.format(count),
};

export function sizeOf(spent: Cost, measure: Measure): number {
  return measure.parts(spent).reduce((a, b) => a + b);
}

export function inWords(spent: Cost): string {
  const [input, output] = TOKENS.parts(spent).map((count) => count.toLocaleString("en"));
  const price = spent.costUsd === 0 && spent.unpricedCalls === 0 ? dollars(0) : cost(spent);
  return `${price}, ${input ?? ""} tokens in, ${output ?? ""} out`;
}

/** Round values from 0 to `highest` or just above it. */
export function ticksTo(highest: number, least: number): number[] {
  const rough = Math.max(highest / 5, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((each) => each * power >= rough * 0.999) ?? 10);
  const count = Math.max(1, Math.ceil(highest / step - 1e-9));
  return Array.from({ length: count + 1 }, (_, index) => Number((index * step).toPrecision(12)));
}
