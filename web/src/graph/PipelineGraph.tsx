import "@xyflow/react/base.css";

import { ReactFlowProvider, type Dimensions } from "@xyflow/react";
import { Workflow } from "lucide-react";
import { useMemo, useState } from "react";

import type { Schemas } from "../api/client";
import { counted } from "../ui/format";
import { Empty } from "../ui/states";
import { useSize } from "../ui/useSize";
import { directionFor } from "./camera";
import { Canvas } from "./Canvas";
import { draw, MOST_EDGES, MOST_STEPS, sizeOf, type Direction } from "./drawing";
import styles from "./PipelineGraph.module.css";
import type { Editing } from "./scene";
import { useStatuses } from "./useStatuses";

export type { Editing };

interface Props {
  outline: Schemas["Outline"];
  /** A run's steps, by id. */
  steps?: ReadonlyMap<string, Schemas["LiveStep"]>;
  /** A step's id, or in a run any step path. */
  selected: string | null;
  onSelect: (path: string | null) => void;
  editing?: Editing;
}

/** It fills its parent. */
export function PipelineGraph(props: Props) {
  const [pane, ref] = useSize();
  const size = useMemo(() => sizeOf(props.outline), [props.outline]);
  return (
    <div ref={ref} className={styles.graph}>
      {size.steps > MOST_STEPS || size.edges > MOST_EDGES ? (
        <div className={styles.empty}>
          <Empty icon={Workflow} title="Too large to draw">
            It has {counted(size.steps, "step")} and {counted(size.edges, "edge")}, and the graph draws up to{" "}
            {counted(MOST_STEPS, "step")} and {counted(MOST_EDGES, "edge")}.{" "}
            {props.steps ? "The waterfall lists every step." : "The waterfall of a run lists every step."}
          </Empty>
        </div>
      ) : (
        pane && <Drawn key={props.outline.runId} {...props} pane={pane} />
      )}
    </div>
  );
}

function Drawn({ outline, steps, pane, editing, ...choice }: Props & { pane: Dimensions }) {
  const statuses = useStatuses(outline, steps);
  const drawings = useMemo(() => ({ down: draw(outline, "down"), right: draw(outline, "right") }), [outline]);
  const [shown, setShown] = useState<{ direction: Direction; isChosen?: boolean }>(() => ({
    direction: directionFor(drawings, pane),
  }));
  const direction = shown.isChosen ? shown.direction : directionFor(drawings, pane, shown.direction);
  if (direction !== shown.direction) setShown({ direction });
  return (
    <ReactFlowProvider>
      <Canvas
        drawing={drawings[direction]}
        pane={pane}
        statuses={statuses}
        editing={editing}
        onTurn={() => setShown({ direction: direction === "down" ? "right" : "down", isChosen: true })}
        {...choice}
      />
    </ReactFlowProvider>
  );
}
