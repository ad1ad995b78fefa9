import type { Obstacle } from "../reads";

/** The first obstacle with each key, which counts the later ones among its `others`. */
export function merged(obstacles: Obstacle[], keyOf: (obstacle: Obstacle) => string | null): Obstacle[] {
  const firsts = new Map<string | null, Obstacle>();
  for (const each of obstacles) {
    const first = firsts.get(keyOf(each));
    firsts.set(keyOf(each), first ? { ...first, others: first.others + each.others + 1 } : each);
  }
  return [...firsts.values()];
}
