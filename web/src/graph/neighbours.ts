import type { Box, Drawing } from "./drawing";

const ARROWS: Record<string, [x: number, y: number] | undefined> = {
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
};

/**
 * Where a key leads. Along the flow that is the next rank, by an edge if there is one, and across it the next box of
 * the same rank, so that every box can be reached. Undefined if the key is not one that moves.
 */
export function neighbour({ boxes, wires, direction }: Drawing, from: Box, key: string): Box | undefined {
  if (key === "Home" || key === "End") return boxes.at(key === "Home" ? 0 : -1);
  const arrow = ARROWS[key];
  if (!arrow) return undefined;
  const [along, across] = direction === "down" ? (["y", "x"] as const) : (["x", "y"] as const);
  const [forward, sideways] = direction === "down" ? [arrow[1], arrow[0]] : arrow;
  const centre = (box: Box) => box[across] + (across === "x" ? box.width : box.height) / 2;
  const joined = new Set(wires.flatMap((wire) => (wire.from === from ? wire.to : wire.to === from ? wire.from : [])));
  const gap = (box: Box) => (box[along] - from[along]) * forward;
  const aside = (box: Box) => centre(box) - centre(from);
  const candidates = boxes.filter((box) =>
    forward ? gap(box) > 0 : box[along] === from[along] && aside(box) * sideways > 0,
  );
  candidates.sort(
    (one, other) =>
      gap(one) - gap(other) ||
      Number(joined.has(other)) - Number(joined.has(one)) ||
      Math.abs(aside(one)) - Math.abs(aside(other)),
  );
  return candidates[0] ?? from;
}
