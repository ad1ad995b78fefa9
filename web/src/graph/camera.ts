/** What part of a drawing the pane shows. */

import type { Dimensions, Rect, Viewport } from "@xyflow/react";

import type { Direction } from "./drawing";

export const MIN_ZOOM = 0.1;
/** Below this, no text can be made out. */
export const FAR_ZOOM = 0.35;
const READABLE_ZOOM = 0.6;
const OPENING_ZOOM = 0.85;
const MARGIN = 28;

export function fitZoom(drawing: Dimensions, pane: Dimensions): number {
  const room = (side: keyof Dimensions) => Math.max(1, pane[side] - 2 * MARGIN) / Math.max(1, drawing[side]);
  return Math.min(1, room("width"), room("height"));
}

export function fits(drawing: Dimensions, pane: Dimensions): boolean {
  return fitZoom(drawing, pane) >= READABLE_ZOOM;
}

/** Turning a graph is unsettling, so one that is shown turns only if that makes it fit. */
export function directionFor(drawings: Record<Direction, Dimensions>, pane: Dimensions, shown?: Direction): Direction {
  if (shown === undefined) return fitZoom(drawings.right, pane) > 1.2 * fitZoom(drawings.down, pane) ? "right" : "down";
  const other = shown === "down" ? "right" : "down";
  const gain = fitZoom(drawings[other], pane) / fitZoom(drawings[shown], pane);
  return !fits(drawings[shown], pane) && fits(drawings[other], pane) && gain > 1.2 ? other : shown;
}

export function whole(drawing: Dimensions, pane: Dimensions): Viewport {
  const zoom = Math.max(MIN_ZOOM, fitZoom(drawing, pane));
  return { x: (pane.width - drawing.width * zoom) / 2, y: (pane.height - drawing.height * zoom) / 2, zoom };
}

/** At a readable zoom, with the box as near the middle as it can be without showing emptiness. */
export function around(box: Rect, drawing: Dimensions, pane: Dimensions, zoom = OPENING_ZOOM): Viewport {
  const offset = (start: number, side: keyof Dimensions) => {
    const spare = pane[side] - drawing[side] * zoom;
    if (spare >= 2 * MARGIN) return spare / 2;
    const centred = Math.max(MARGIN, (pane[side] - box[side] * zoom) / 2) - start * zoom;
    return Math.min(MARGIN, Math.max(spare - MARGIN, centred));
  };
  return { x: offset(box.x, "width"), y: offset(box.y, "height"), zoom };
}

export function shows({ x, y, zoom }: Viewport, box: Rect, pane: Dimensions): boolean {
  const [left, top] = [x + box.x * zoom, y + box.y * zoom];
  return left >= 0 && top >= 0 && left + box.width * zoom <= pane.width && top + box.height * zoom <= pane.height;
}
