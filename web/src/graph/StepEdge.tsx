import { EdgeLabelRenderer, type Edge, type EdgeProps } from "@xyflow/react";
import { Check, X } from "lucide-react";

import { classes } from "../ui/classes";
import type { Wire } from "./drawing";
import { arrowOf, lineOf } from "./paths";
import { fateOf } from "./progress";
import { isRemovable, useScene } from "./scene";
import styles from "./StepEdge.module.css";

export type WireEdge = Edge<{ wire: Wire }, "step">;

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
  const path = lineOf(wire, scene.direction);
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
      <path d={arrowOf(wire, scene.direction)} className={styles.arrow} />
      {mayRemove && <path d={path} className={styles.grip} onClick={choose} />}
      {(route !== null || hasButton) && (
        <EdgeLabelRenderer>
          <div
            className={classes(styles.marks, "nopan")}
            style={{ left: wire.labelAt.x, top: wire.labelAt.y, zIndex: 2 * wire.to.depth + 3 }}
          >
            {route !== null && (
              <span
                className={styles.label}
                data-fate={fate}
                data-grips={mayRemove || undefined}
                title={route}
                onClick={choose}
              >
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
