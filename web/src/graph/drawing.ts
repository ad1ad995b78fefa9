/** Where everything is drawn. It depends on the outline alone, so a live status never moves anything. */

import type { Rect, XYPosition } from "@xyflow/react";

import type { Schemas } from "../api/client";
import { layer, type Link } from "./layering";

export type Step = Schemas["OutlineStep"];
type Graph = Schemas["OutlineGraph"];
export type Direction = "down" | "right";

export interface Box extends Rect {
  /** Its id, after those of the groups around it: `fix/test`. */
  key: string;
  step: Step;
  depth: number;
  /** A group whose steps are drawn within it. */
  isOpen: boolean;
}

export interface Wire {
  key: string;
  edge: Schemas["OutlineEdge"];
  from: Box;
  to: Box;
  /** Each is joined to the next by a curve that leaves and arrives along the flow. */
  points: XYPosition[];
  labelAt: XYPosition;
  /** One of a wide fan. These turn at right angles and share a trunk, since so many curves would make a blot. */
  isBundled: boolean;
}

export interface Drawing {
  direction: Direction;
  width: number;
  height: number;
  boxes: Box[];
  wires: Wire[];
}

export const MOST_STEPS = 3000;
export const MOST_EDGES = 10_000;
/** A larger group is one box. The server gives the statuses within groups up to the same size. */
const MOST_IN_AN_OPEN_GROUP = 24;
const FEWEST_TO_BUNDLE = 7;
const MOST_TO_REFINE = 120;
const [WIDTH, HEIGHT, TRAIT_HEIGHT, PADDING] = [248, 56, 20, 16];
const GAPS = { down: { plain: 36, labelled: 64 }, right: { plain: 56, labelled: 120 } };

function openGroup(step: Step): Graph | null {
  const size = step.group?.steps.length ?? 0;
  return size > 0 && size <= MOST_IN_AN_OPEN_GROUP ? step.group : null;
}

/** How much would be drawn. */
export function sizeOf(graph: Graph): { steps: number; edges: number } {
  const size = { steps: graph.steps.length, edges: graph.edges.length };
  for (const group of graph.steps.map(openGroup)) {
    const inner = group && sizeOf(group);
    size.steps += inner?.steps ?? 0;
    size.edges += inner?.edges ?? 0;
  }
  return size;
}

/** The height of a step's own lines: two, and one for each of these that it has. */
export function headHeight(step: Step): number {
  const traits = [step.forEach, step.repeat, step.when].filter((each) => each !== null).length;
  return HEIGHT + traits * TRAIT_HEIGHT;
}

export function draw(outline: Graph, direction: Direction): Drawing {
  const drawing: Drawing = { direction, width: 0, height: 0, boxes: [], wires: [] };
  const { width, height, put } = arrange(outline, drawing, sizeOf(outline).steps <= MOST_TO_REFINE);
  put({ x: 0, y: 0 }, "", 0);
  return { ...drawing, width, height };
}

interface Arranged {
  width: number;
  height: number;
  /** Adds it to the drawing, once the place of its corner is known. */
  put: (corner: XYPosition, prefix: string, depth: number) => void;
}

/** It works along and across the flow. Groups nest eight deep at most, and nothing else recurses. */
function arrange(graph: Graph, drawing: Drawing, mayBeSlow: boolean): Arranged {
  const isDown = drawing.direction === "down";
  const point = (along: number, across: number) => (isDown ? { x: across, y: along } : { x: along, y: across });
  const nodes = graph.steps.map((step) => {
    const group = openGroup(step);
    const inner = group && arrange(group, drawing, mayBeSlow);
    const width = inner ? inner.width + 2 * PADDING : WIDTH;
    const height = headHeight(step) + (inner ? inner.height + PADDING : 0);
    return { step, inner, width, height, length: isDown ? height : width, breadth: isDown ? width : height };
  });
  const indexes = new Map(graph.steps.map((step, index) => [step.id, index]));
  const links = graph.edges.map(({ source, target }): Link => [indexes.get(source) ?? 0, indexes.get(target) ?? 0]);
  const breadths = nodes.filter(({ step }) => !step.isFinally).map(({ breadth }) => breadth);
  const { ranks, centres, lanes } = layer(breadths, links, mayBeSlow);
  const spread = () => {
    const sides = centres.flatMap((centre, index) =>
      [-0.5, 0.5].map((side) => centre + side * (nodes[index]?.breadth ?? 0)),
    );
    const all = [...sides, ...lanes.flat()];
    return all.length ? { low: Math.min(...all), high: Math.max(...all) } : { low: 0, high: 0 };
  };
  if (nodes.length > breadths.length) {
    centres.push((spread().low + spread().high) / 2);
    ranks.push(Math.max(-1, ...ranks) + 1);
  }
  const { low, high } = spread();

  const gaps = GAPS[drawing.direction];
  const bands = Array.from({ length: Math.max(-1, ...ranks) + 1 }, () => ({ start: 0, length: 0, gap: gaps.plain }));
  const bandOf = (rank = 0) => bands[rank] ?? { start: 0, length: 0, gap: 0 };
  nodes.forEach(({ step, length }, index) => {
    const band = bandOf(ranks[index]);
    band.length = Math.max(band.length, length);
    if (step.routes?.length !== 0) band.gap = gaps.labelled;
  });
  const [leaving, arriving] = [tally(links.map(([source]) => source)), tally(links.map(([, target]) => target))];
  const isInFan = ([source, target]: Link) =>
    Math.max(leaving.get(source) ?? 0, arriving.get(target) ?? 0) >= FEWEST_TO_BUNDLE &&
    ranks[target] === (ranks[source] ?? 0) + 1 &&
    // Were both ends shared, a trunk would hide which leads to which.
    Math.min(leaving.get(source) ?? 0, arriving.get(target) ?? 0) === 1;
  // A curve that goes far to the side needs room to turn.
  for (const [source, target] of links.filter((link) => !isInFan(link))) {
    const band = bandOf(ranks[source]);
    band.gap = Math.max(band.gap, Math.min(120, Math.abs((centres[source] ?? 0) - (centres[target] ?? 0)) / 5));
  }
  let length = 0;
  for (const band of bands) {
    band.start = length;
    length += band.length + band.gap;
  }
  const size = point(length - (bands.at(-1)?.gap ?? 0), high - low);

  const put: Arranged["put"] = (corner, prefix, depth) => {
    const at = (along: number, across: number) => {
      const { x, y } = point(along, across - low);
      return { x: corner.x + x, y: corner.y + y };
    };
    const boxes = nodes.map(({ step, inner, width, height, breadth }, index) => {
      const { x, y } = at(bandOf(ranks[index]).start, (centres[index] ?? 0) - breadth / 2);
      const box = { key: prefix + step.id, step, depth, isOpen: inner !== null, x, y, width, height };
      drawing.boxes.push(box);
      inner?.put({ x: x + PADDING, y: y + headHeight(step) }, `${box.key}/`, depth + 1);
      return box;
    });
    const twins = new Map<string, number>();
    links.forEach(([source, target], index) => {
      const [edge, from, to] = [graph.edges[index], boxes[source], boxes[target]];
      if (!edge || !from || !to) return;
      const [rank, leaves, arrives] = [ranks[source] ?? 0, centres[source] ?? 0, centres[target] ?? 0];
      const [band, lane] = [bandOf(rank), lanes[index] ?? []];
      const points = [at(band.start + (nodes[source]?.length ?? 0), leaves), at(band.start + band.length, leaves)];
      lane.forEach((across, passed) => {
        const { start, length } = bandOf(rank + 1 + passed);
        points.push(at(start, across), at(start + length, across));
      });
      const end = bandOf(ranks[target]).start;
      if (end <= band.start) {
        // Only a cycle leads back. It goes round the side.
        const side = Math.max(
          ...[source, target].map((each) => (centres[each] ?? 0) + (nodes[each]?.breadth ?? 0) / 2),
        );
        points.push(at(band.start + band.length, side + PADDING), at(end, side + PADDING));
      }
      points.push(at(end, arrives));
      // Several routes between two steps share a line, with their labels side by side.
      const twin = twins.get(`${source} ${target}`) ?? 0;
      twins.set(`${source} ${target}`, twin + 1);
      const isBundled = isInFan([source, target]);
      const aside = (isBundled ? arrives : (leaves + (lane[0] ?? arrives)) / 2) + twin * (isDown ? 76 : 22);
      const labelAt = at(band.start + band.length + band.gap * (isBundled ? 0.56 : 0.5), aside);
      const key = JSON.stringify([from.key, to.key, edge.after]);
      drawing.wires.push({ key, edge, from, to, points, labelAt, isBundled });
    });
  };
  return { width: size.x, height: size.y, put };
}

function tally(values: number[]): Map<number, number> {
  const counts = new Map<number, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}
