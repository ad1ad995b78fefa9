import type { ReactNode } from "react";

import { cost } from "../ui/format";
import { Table, type Column } from "../ui/Table";
import { RowBar } from "./Chart";
import { sizeOf, type Measure } from "./measures";
import type { Cost } from "./periods";

function tokens(count: number): string {
  return count === 0 ? "–" : count.toLocaleString("en");
}

export const figures: Column<Cost>[] = [
  { name: "Cost", kind: "figure", cell: cost },
  { name: "Tokens in", kind: "figure", isMinor: true, cell: (row) => tokens(row.tokens.input) },
  { name: "Tokens out", kind: "figure", isMinor: true, cell: (row) => tokens(row.tokens.output) },
];

interface Props<Row> {
  /** What the rows are, such as "Agent". */
  name: string;
  rows: Row[];
  measure: Measure;
  keyOf: (row: Row) => string;
  labelOf?: (row: Row) => ReactNode;
}

/** A bar chart and its table in one, the largest first. */
export function Breakdown<Row extends Cost>({ name, rows, measure, keyOf, labelOf = keyOf }: Props<Row>) {
  const sorted = rows.toSorted((a, b) => sizeOf(b, measure) - sizeOf(a, measure));
  const top = sorted[0] ? sizeOf(sorted[0], measure) : 0;
  const cell = (row: Row) => (
    <>
      <div className="clipped">{labelOf(row)}</div>
      <RowBar spent={row} measure={measure} top={top} />
    </>
  );
  const columns = [{ name, kind: "main" as const, cell }, ...figures];
  return <Table<Row> label={`Spend by ${name.toLowerCase()}`} columns={columns} rows={sorted} keyOf={keyOf} />;
}
