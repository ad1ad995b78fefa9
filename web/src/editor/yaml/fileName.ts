export function looksLikeJson(text: string): boolean {
  try {
    return /^\s*\{\s*"/.test(text) && Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}

/** The server tells the format of a text by its file's name. */
export function fileNameOf(id: string, text: string): string {
  return `${id}.${looksLikeJson(text) ? "json" : "yaml"}`;
}
