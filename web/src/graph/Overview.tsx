import { MiniMap } from "@xyflow/react";
import { useCallback } from "react";

import styles from "./Overview.module.css";
import type { Statuses } from "./progress";
import type { BoxNode } from "./StepNode";

export function Overview({ statuses, onMove }: { statuses: Statuses | undefined; onMove: () => void }) {
  // A new function would draw every step of the map again.
  const classOf = useCallback(
    ({ id, data }: BoxNode) => styles[data.box.isOpen ? "frame" : (statuses?.get(id)?.status ?? "")] ?? "",
    [statuses],
  );
  return (
    <div className={styles.overview} onPointerDown={onMove}>
      <MiniMap pannable ariaLabel="Map of the whole graph" width={132} height={96} nodeClassName={classOf} />
    </div>
  );
}
