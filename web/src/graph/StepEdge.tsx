import { EdgeLabelRenderer, type Edge, type EdgeProps, type XYPosition } from "@xyflow/react";
import { Check, X } from "lucide-react";

import { classes } from "../ui/classes";
import type { Direction, Wire } from "./drawing";
import { fateOf } from "./progress";
import { isRemovable, useScene } from "./scene";
import styles from "./StepEdge.module.css";

export type WireEdge = Edge<{ wire: Wire }, "step">;

const ARROW = 7;

export function StepEdge({ data }: EdgeProps<WireEdge>) {
  const scene = useScene();
  if (!data) return null;
  const { wire } = data;
  const { source, target, route, after } = wire.edge;
  const fate = fateOf(wire, scene.statuses);
  const isChosen = scene.chosenWire === wire;
  const mayRemove = scene.isEditing && isRemovable(wire);
  // The keyboard reaches an edge through the step that it leads to.
  const hasButton = mayRemove && (isChosen || scene.selected === wire.to);
  const choose = mayRemove ? () => scene.chooseWire(wire) : undefined;
  const path = pathThrough(wire.points, scene.direction);
  return (
    <g
      className={styles.edge}
      data-edge={`${wire.from.key} ${wire.to.key}`}
      data-fate={fate}
      data-implied={(after === null && !scene.statuses) || undefined}
      data-near={scene.selected === wire.from || scene.selected === wire.to || undefined}
      data-chosen={isChosen || undefined}
    >
      <path d={path} className={styles.line} />
      <path d={arrowAt(wire.points.at(-1) ?? wire.labelAt, scene.direction)} className={styles.arrow} />
      {mayRemove && <path d={path} className={styles.grip} onClick={choose} />}
      {(route !== null || hasButton) && (
        <EdgeLabelRenderer>
          <div
            className={classes(styles.marks, "nopan")}
            style={{ left: wire.labelAt.x, top: wire.labelAt.y, zIndex: 2 * wire.to.depth + 3 }}
          >
            {route !== null && (
              <span className={styles.label} data-fate={fate} data-grips={mayRemove || undefined} title={route} onClick={choose}>
                {fate === "taken" && <Check role="img" aria-label="Route taken:" />}
                <span className="clipped">{route}</span>
              </span>
            )}
            {hasButton && (
              <button
                type="button"
                className={classes(styles.remove, !isChosen && styles.latent)}
                aria-label={`Remove the edge from ${after ?? source} to ${target}`}
                title="Remove this edge"
                onFocus={choose}
                onClick={() => scene.removeWire(wire)}
              >
                <X aria-hidden />
              </button>
            )}
          </div>
        </EdgeLabelRenderer>
      )}
    </g>
  );
}

function pathThrough(points: XYPosition[], direction: Direction): string {
  const isDown = direction === "down";
  const parts = points.map((point, index) => {
    const from = points[index - 1];
    if (!from) return `M${point.x},${point.y}`;
    // It stops at the back of the arrow.
    const short = index === points.length - 1 ? ARROW : 0;
    const { x, y } = isDown ? { x: point.x, y: point.y - short } : { x: point.x - short, y: point.y };
    if (isDown ? x === from.x : y === from.y) return `L${x},${y}`;
    const half = (isDown ? y - from.y : x - from.x) / 2;
    // Only a cycle has ends that are level: it swings out after its source, and before its target.
    const [leaving, arriving] = half > 0 ? [half, -half] : half === 0 ? [24, 24] : [-24, -24];
    return isDown
      ? `C${from.x},${from.y + leaving} ${x},${y + arriving} ${x},${y}`
      : `C${from.x + leaving},${from.y} ${x + arriving},${y} ${x},${y}`;
  });
  return parts.join("");
}

function arrowAt({ x, y }: XYPosition, direction: Direction): string {
  return direction === "down" ? `M${x},${y}l-4,-${ARROW}h8z` : `M${x},${y}l-${ARROW},-4v8z`;
}
