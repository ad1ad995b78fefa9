import type { Schemas } from "../api/client";

/** The entries that have every word: first by their title or a key, then by what else is said of them. */
export function matching(entries: Schemas["PaletteEntry"][], search: string): Schemas["PaletteEntry"][] {
  const phrase = search.trim().toLowerCase();
  const has = (...texts: (string | null)[]) => {
    const text = texts.join(" ").toLowerCase();
    return phrase.split(/\s+/).every((word) => text.includes(word));
  };
  const rank = ({ title, bodyKey, category, summary, keys }: Schemas["PaletteEntry"]) => {
    const names = [title, bodyKey, ...Object.keys(keys).filter((key) => key !== "bodyKey")];
    return [
      title.toLowerCase().startsWith(phrase),
      has(title),
      has(...names),
      has(...names, category, summary),
    ].indexOf(true);
  };
  return entries.filter((entry) => rank(entry) >= 0).sort((one, other) => rank(one) - rank(other));
}
