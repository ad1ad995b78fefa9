/** The editor works on text with no byte order mark, whose lines end in a line feed. */
export function undressed(source: string): string {
  return source.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
}

/** With the byte order mark of `source`, and the ending of its first line. */
export function dressedLike(source: string, text: string): string {
  const ending = /\r?\n/.exec(source)?.[0] ?? "\n";
  return (source.startsWith("\ufeff") ? "\ufeff" : "") + text.replaceAll("\n", ending);
}
