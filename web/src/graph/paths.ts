/** The SVG paths of an edge. They are worked out along and across the flow. */

import type { Direction, Wire } from "./drawing";

const [ARROW, TRUNK, CORNER, SWING] = [7, 16, 8, 24];

function axes({ points }: Wire, direction: Direction) {
  const isDown = direction === "down";
  return {
    stops: points.map(({ x, y }) => (isDown ? { along: y, across: x } : { along: x, across: y })),
    at: (along: number, across: number) => (isDown ? `${across},${along}` : `${along},${across}`),
  };
}

export function lineOf(wire: Wire, direction: Direction): string {
  const { stops, at } = axes(wire, direction);
  const parts = stops.map((stop, index) => {
    const from = stops[index - 1];
    const [along, across] = [stop.along - (index === stops.length - 1 ? ARROW : 0), stop.across];
    const end = at(along, across);
    if (!from) return `M${end}`;
    const aside = across - from.across;
    if (aside === 0) return `L${end}`;
    if (wire.isBundled && Math.abs(aside) >= 2 * CORNER) {
      const [trunk, turn] = [from.along + TRUNK, Math.sign(aside) * CORNER];
      const onto = `L${at(trunk - CORNER, from.across)}Q${at(trunk, from.across)} ${at(trunk, from.across + turn)}`;
      return `${onto}L${at(trunk, across - turn)}Q${at(trunk, across)} ${at(trunk + CORNER, across)}L${end}`;
    }
    const half = (along - from.along) / 2;
    // Only a cycle has ends that are level: it swings out after its source, and before its target.
    const [leaving, arriving] = half > 0 ? [half, -half] : half === 0 ? [SWING, SWING] : [-SWING, -SWING];
    return `C${at(from.along + leaving, from.across)} ${at(along + arriving, across)} ${end}`;
  });
  return parts.join("");
}

export function arrowOf(wire: Wire, direction: Direction): string {
  const { stops, at } = axes(wire, direction);
  const { along, across } = stops.at(-1) ?? { along: 0, across: 0 };
  return `M${at(along, across)}L${at(along - ARROW, across - 4)}L${at(along - ARROW, across + 4)}z`;
}
