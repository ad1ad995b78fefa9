export interface Crumb {
  label: string;
  path: string;
}

/** `review[2]/lint` leads through `review` and `review[2]`. */
export function trailOf(path: string): Crumb[] {
  return Array.from(path.matchAll(/\[[^\]]*\]|[^/[]+/g), (part) => ({
    label: part[0],
    path: path.slice(0, part.index + part[0].length),
  }));
}
