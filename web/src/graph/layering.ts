/** Gives each node a rank along the flow, and a place across it. Nodes are known by their index. */

import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel } from "@dagrejs/dagre";

export type Link = readonly [source: number, target: number];

export interface Layering {
  ranks: number[];
  /** The centre of each node, across the flow. */
  centres: number[];
  /** For each link, where it crosses each rank between its ends. Empty if it goes straight. */
  lanes: number[][];
}

const GAP = 28;
/** Dagre adds a node wherever a link crosses a rank, and takes seconds for a few thousand of them. */
const MOST_FOR_DAGRE = 300;

export function layer(breadths: number[], links: Link[], mayBeSlow: boolean): Layering {
  const ranks = ranksOf(breadths.length, links);
  const span = ([source, target]: Link) => (ranks[target] ?? 0) - (ranks[source] ?? 0);
  const work = links.reduce((sum, link) => sum + Math.max(0, span(link)), breadths.length);
  return mayBeSlow && work <= MOST_FOR_DAGRE
    ? byDagre(breadths, links, (link) => span(link) > 0)
    : { ranks, centres: bySources(breadths, links, ranks), lanes: [] };
}

/** The longest path to each node. A cycle is cut at the node that comes first. */
function ranksOf(count: number, links: Link[]): number[] {
  const ranks = new Array<number>(count).fill(0);
  const waits = new Array<number>(count).fill(0);
  const targets = ranks.map((): number[] => []);
  for (const [source, target] of links) {
    if (source === target) continue;
    targets[source]?.push(target);
    waits[target] = (waits[target] ?? 0) + 1;
  }
  // A set's iterator also visits what is added on the way.
  const freed = new Set(ranks.map((_, node) => node).filter((node) => waits[node] === 0));
  const queue = freed.values();
  for (let placed = 0, first = 0; placed < count; placed++) {
    while (placed === freed.size) freed.add(first++);
    const node = queue.next().value ?? 0;
    for (const target of targets[node] ?? []) {
      if (freed.has(target)) continue;
      ranks[target] = Math.max(ranks[target] ?? 0, (ranks[node] ?? 0) + 1);
      waits[target] = (waits[target] ?? 0) - 1;
      if (waits[target] === 0) freed.add(target);
    }
  }
  return ranks;
}

/** One sweep, which sorts each rank by where its sources are. */
function bySources(breadths: number[], links: Link[], ranks: number[]): number[] {
  const centres = breadths.map(() => 0);
  const sources = breadths.map((): number[] => []);
  for (const [source, target] of links) sources[target]?.push(source);
  const rows: number[][] = [];
  ranks.forEach((rank, node) => (rows[rank] ??= []).push(node));
  rows.forEach((row) => {
    const pulled = row.map((node) => ({ node, pull: mean(sources[node]?.map((each) => centres[each] ?? 0) ?? []) }));
    let edge = -row.reduce((sum, node) => sum + (breadths[node] ?? 0) + GAP, -GAP) / 2;
    for (const { node } of pulled.sort((one, other) => one.pull - other.pull)) {
      centres[node] = edge + (breadths[node] ?? 0) / 2;
      edge += (breadths[node] ?? 0) + GAP;
    }
  });
  return centres;
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / (values.length || 1);
}

/** Nodes of one length make the ranks evenly spaced, so that a rank can be read from a position. */
function byDagre(breadths: number[], links: Link[], leadsOn: (link: Link) => boolean): Layering {
  const [length, pitch] = [10, 100];
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ nodesep: GAP, edgesep: GAP, ranksep: pitch - length });
  breadths.forEach((width, node) => graph.setNode(String(node), { width, height: length }));
  for (const [source, target] of links.filter(leadsOn)) graph.setEdge(String(source), String(target), {});
  layout(graph);
  const nodes = breadths.map((_, node) => graph.node(String(node)));
  const rankAt = (y = 0) => (y - length / 2) / pitch;
  const laneOf = (link: Link) =>
    (leadsOn(link) ? (graph.edge(String(link[0]), String(link[1])).points ?? []) : [])
      .slice(1, -1)
      .filter(({ y }) => Math.abs(rankAt(y) - Math.round(rankAt(y))) < 0.1)
      .map(({ x }) => x);
  return {
    ranks: nodes.map(({ y }) => Math.round(rankAt(y))),
    centres: nodes.map(({ x }) => x ?? 0),
    lanes: links.map(laneOf),
  };
}
