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
  const work = links.reduce((sum, link) => sum + Math.max(0, spanOf(link, ranks)), breadths.length);
  return mayBeSlow && work <= MOST_FOR_DAGRE
    ? byDagre(breadths, links, ranks)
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

/** Dagre keeps to the ranks that it is given, and nodes of one length space them evenly. */
function byDagre(breadths: number[], links: Link[], ranks: number[]): Layering {
  const [length, pitch] = [10, 100];
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
  graph.setGraph({ nodesep: GAP, edgesep: GAP, ranksep: pitch - length });
  breadths.forEach((width, node) => graph.setNode(String(node), { width, height: length }));
  for (const link of links) {
    const minlen = spanOf(link, ranks);
    if (minlen > 0) graph.setEdge(String(link[0]), String(link[1]), { minlen });
  }
  layout(graph);
  const centres = breadths.map((_, node) => graph.node(String(node)).x ?? 0);
  const side = isBackward(centres, ranks) ? -1 : 1;
  const laneOf = (link: Link) =>
    (spanOf(link, ranks) > 1 ? (graph.edge(String(link[0]), String(link[1])).points ?? []) : [])
      .slice(1, -1)
      .filter(({ y }) => Math.round(y - length / 2) % pitch === 0)
      .map(({ x }) => x * side);
  return { ranks, centres: centres.map((centre) => centre * side), lanes: links.map(laneOf) };
}

/** Whether its mirror image is closer to the order of the file. */
function isBackward(centres: number[], ranks: number[]): boolean {
  const last = new Map<number | undefined, number>();
  let agreement = 0;
  centres.forEach((centre, node) => {
    agreement += Math.sign(centre - (last.get(ranks[node]) ?? centre));
    last.set(ranks[node], centre);
  });
  return agreement < 0;
}

function spanOf([source, target]: Link, ranks: number[]): number {
  return (ranks[target] ?? 0) - (ranks[source] ?? 0);
}
