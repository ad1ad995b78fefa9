const MOST_NAMED = 5;

/** "a, b and c", or "a, b, c, d, e and 7 more". */
export function named(names: readonly string[]): string {
  const more = names.length - MOST_NAMED;
  const parts = more > 0 ? [...names.slice(0, MOST_NAMED), `${more.toLocaleString("en")} more`] : names;
  return new Intl.ListFormat("en-GB").format(parts);
}
