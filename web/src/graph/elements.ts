import { Position, type NodeHandle } from "@xyflow/react";

import type { Box, Direction, Drawing } from "./drawing";
import type { WireEdge } from "./StepEdge";
import { outletsOf, type BoxNode } from "./StepNode";

/**
 * A group's edges lie between its frame and its steps. From afar there are no edges, and a node need draw no handles:
 * the nodes are made anew on the way back, so that React Flow forgets having found none.
 */
export function elementsOf(
  { boxes, wires, direction }: Drawing,
  isFar: boolean,
): { nodes: BoxNode[]; edges: WireEdge[] } {
  return {
    nodes: boxes.map((box) => {
      const { key: id, x, y, width, height, depth } = box;
      const place = { position: { x, y }, width, height, measured: { width, height }, zIndex: 2 * depth + 2 };
      return { id, type: "step", data: { box }, handles: handlesOf(box, direction), ...place };
    }),
    edges: (isFar ? [] : wires).map((wire) => {
      const ends = { source: wire.from.key, target: wire.to.key };
      return {
        id: wire.key,
        type: "step",
        data: { wire },
        domAttributes: { "aria-hidden": true },
        ...ends,
        zIndex: 2 * wire.to.depth + 1,
      };
    }),
  };
}

/** Without these, React Flow renders every node once in order to measure it. */
function handlesOf({ step, width, height }: Box, direction: Direction): NodeHandle[] {
  const isDown = direction === "down";
  const outlets = outletsOf(step).map((id, index, all): NodeHandle => {
    const share = (index + 0.5) / all.length;
    return isDown
      ? { type: "source", id, position: Position.Bottom, x: width * share, y: height }
      : { type: "source", id, position: Position.Right, x: width, y: height * share };
  });
  const inlet = isDown
    ? { position: Position.Top, x: width / 2, y: 0 }
    : { position: Position.Left, x: 0, y: height / 2 };
  return [...outlets, { type: "target", ...inlet }];
}
