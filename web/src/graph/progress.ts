/** What a run's statuses mean for its drawing. */

import type { Schemas } from "../api/client";
import type { Box, Drawing, Step, Wire } from "./drawing";

type Live = Schemas["LiveStep"];
/** By the key of a box. A step within a group also has its step path. */
export type Statuses = ReadonlyMap<string, Live & { path?: string }>;
export type Fate = "ahead" | "taken" | "dead";

const OPEN = ["pending", "running", "suspended"];

export function isOpen(live: Live): boolean {
  return OPEN.includes(live.status);
}

/** The scheduler's rule for a live edge. */
export function fateOf({ edge, from }: Pick<Wire, "edge" | "from">, statuses: Statuses | undefined): Fate {
  const source = statuses?.get(from.key);
  if (!source || isOpen(source)) return "ahead";
  return letsPass(from.step, source) && (edge.route === null || edge.route === source.route) ? "taken" : "dead";
}

function letsPass(step: Step, { status, reason }: Live): boolean {
  if (status === "failed") return step.continueOnFail;
  return status === "completed" || (status === "skipped" && reason === "its when is false");
}

/** A failure that stopped the run, else a wait, else work in progress, else the start. */
export function whatMatters({ boxes, wires }: Drawing, statuses: Statuses | undefined): Box | undefined {
  const withStatus = (status: Live["status"]) =>
    boxes.find(
      ({ key, step }) => statuses?.get(key)?.status === status && !(status === "failed" && step.continueOnFail),
    );
  const waiting = new Set(wires.map(({ to }) => to));
  const start = () => boxes.find((box) => !waiting.has(box)) ?? boxes[0];
  return withStatus("failed") ?? withStatus("suspended") ?? withStatus("running") ?? start();
}

/** The key of the box that a step path names: `fix/test` for `fix[2]/test`. */
export function keyOfPath(path: string): string {
  return path.replaceAll(/\[\d+\]/g, "");
}

/** The innermost box on a step path. */
export function boxOnPath(boxes: ReadonlyMap<string, Box>, path: string | null): Box | undefined {
  if (path === null) return undefined;
  const ids = keyOfPath(path).split("/");
  return ids.map((_, index) => boxes.get(ids.slice(0, index + 1).join("/"))).findLast(Boolean);
}
