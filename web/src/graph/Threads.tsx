import { ViewportPortal } from "@xyflow/react";
import { useMemo } from "react";

import type { Drawing } from "./drawing";
import { lineOf } from "./paths";
import { fateOf, type Statuses } from "./progress";
import styles from "./StepEdge.module.css";

/** All the edges as seen from afar: one path for each fate, where thousands of elements would take a second. */
export function Threads({ drawing, statuses }: { drawing: Drawing; statuses: Statuses | undefined }) {
  const lines = useMemo(
    () => drawing.wires.map((wire) => ({ wire, path: lineOf(wire, drawing.direction) })),
    [drawing],
  );
  const byFate = new Map<string, string>();
  for (const { wire, path } of lines) {
    const fate = fateOf(wire, statuses);
    byFate.set(fate, (byFate.get(fate) ?? "") + path);
  }
  return (
    <ViewportPortal>
      <svg aria-hidden className={styles.threads}>
        {Array.from(byFate, ([fate, path]) => (
          <g key={fate} className={styles.edge} data-fate={fate}>
            <path d={path} className={styles.line} />
          </g>
        ))}
      </svg>
    </ViewportPortal>
  );
}
