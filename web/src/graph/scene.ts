import { createContext, use } from "react";

import type { Box, Direction, Wire } from "./drawing";
import type { Statuses } from "./progress";

/** The graph changes nothing itself. It reports steps by the keys of their boxes, and draws the next outline that it is given. */
export interface Editing {
  onConnect: (from: string, to: string, route?: string) => void;
  /** With a route only if the file spells one. */
  onDisconnect: (from: string, to: string, route?: string) => void;
  onRemove: (stepId: string) => void;
  onDrop: (entryJson: string, afterStepId: string | null) => void;
  problems: ReadonlyMap<string, "error" | "warning">;
}

/** What changes often reaches nodes and edges this way, so that only those in view do any work. */
interface Scene {
  direction: Direction;
  statuses: Statuses | undefined;
  problems: Editing["problems"] | undefined;
  isEditing: boolean;
  /** Each as `key.route`. A wire names its route, so its handle need not. */
  wiredRoutes: ReadonlySet<string>;
  /** From afar a step is one large sign of its status, which can be seen and costs little to draw. */
  isFar: boolean;
  selected: Box | undefined;
  /** The one node that Tab stops at. */
  cursor: Box | undefined;
  chosenWire: Wire | undefined;
  /** The step that a dragged palette entry would follow. */
  dropTarget: Box | undefined;
  select: (box: Box) => void;
  /** Called with each node's button, so that one can take the focus as it comes into view. */
  attach: (box: Box, button: HTMLElement | null) => void;
  chooseWire: (wire: Wire) => void;
  removeWire: (wire: Wire) => void;
}

export const SceneContext = createContext<Scene | null>(null);

export function useScene(): Scene {
  const scene = use(SceneContext);
  if (!scene) throw new Error("A node or an edge is outside a graph.");
  return scene;
}

/** The box around the steps of `finally` is no step of the file. */
export function isWirable(box: Box): boolean {
  return !box.step.isFinally;
}

export function isRemovable(wire: Wire): boolean {
  return wire.edge.after !== null && isWirable(wire.to);
}
