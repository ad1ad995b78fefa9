/* eslint-disable no-control-regex -- This file is about control codes. */

/** Stands in a log's text where the chosen match starts. The log's own are dropped first. */
export const ANCHOR = "\0";

export interface Span {
  text: string;
  colour?: string;
  isBold?: boolean;
  isAnchor?: boolean;
  /** The line with which an attempt after the first begins. */
  isHeading?: boolean;
}

export interface Painted {
  spans: Span[];
  /** To put before the text that follows: the colour in force, and a code that the edge has cut. */
  carry: string;
}

const COLOURS = ["soft", "bad", "good", "warn", "busy", "violet", "accent", undefined];
// A control sequence, a string such as a title or a link, any other escape, or one control character.
const CODE =
  /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|^--- attempt (\d+) ---\n/gm;
const CUT_CODE = /\x1b(?:\[[0-?]{0,64}|\][^\x07\x1b\n]{0,2000})?$/;
const COLOUR_CODE = /\x1b\[[0-9;:]*m/g;

/** Of each line, keeps what follows its last carriage return. That stays too, since it also overwrites earlier text. */
export function overwritten(text: string): string {
  if (!text.includes("\r")) return text;
  const lines = text.split("\n").map((line) => {
    const parts = line.split("\r");
    const last = parts.findLastIndex((part) => part.replace(CUT_CODE, "").replace(CODE, "") !== "");
    if (last <= 0) return line;
    const gone = parts.slice(0, last).join("");
    const kept = (gone.match(COLOUR_CODE)?.slice(-4).join("") ?? "") + (gone.includes(ANCHOR) ? ANCHOR : "");
    return `\r${kept}${parts.slice(last).join("\r")}`;
  });
  return lines.join("\n");
}

export function paint(whole: string): Painted {
  const cut = CUT_CODE.exec(whole.slice(-2100))?.[0] ?? "";
  const text = whole.slice(0, whole.length - cut.length);
  const spans: Span[] = [];
  const pen: Pen = { isBold: false };
  let from = 0;
  const write = (to: number) => {
    if (to === from) return;
    const [last, colour] = [spans.at(-1), pen.colour === undefined ? undefined : COLOURS[pen.colour]];
    if (last?.isBold === pen.isBold && last.colour === colour) last.text += text.slice(from, to);
    else spans.push({ text: text.slice(from, to), colour, isBold: pen.isBold });
  };
  for (const code of text.matchAll(CODE)) {
    write(code.index);
    from = code.index + code[0].length;
    if (code[2] === "m") dip(pen, code[1] ?? "");
    else if (code[0] === ANCHOR) spans.push({ text: "", isAnchor: true });
    else if (code[3] !== undefined) {
      spans.push({ text: `Attempt ${code[3]}`, isHeading: true });
      dip(pen, "0");
    }
  }
  write(text.length);
  const colour = pen.colour === undefined ? "" : `\x1b[3${pen.colour}m`;
  return { spans, carry: (pen.isBold ? "\x1b[1m" : "") + colour + cut };
}

interface Pen {
  colour?: number;
  isBold: boolean;
}

/** Only bold and the colour of the text are kept, so that everything stays legible in both themes. */
function dip(pen: Pen, parameters: string): void {
  const groups = parameters.split(";");
  while (groups.length > 0) {
    const [code = 0, ...own] = (groups.shift() ?? "").split(":").map(Number);
    if (code === 0) Object.assign(pen, { colour: undefined, isBold: false });
    else if (code === 1 || code === 22) pen.isBold = code === 1;
    else if (code === 39) pen.colour = undefined;
    else if ((code >= 30 && code <= 37) || (code >= 90 && code <= 97)) pen.colour = code % 10;
    else if (code === 38 || code === 48 || code === 58) {
      const given = own.length > 0 ? own : groups.splice(0, groups[0] === "5" ? 2 : 4).map(Number);
      if (code === 38) pen.colour = given[0] === 5 ? ofPalette(given[1] ?? 7) : nearest(given.slice(-3));
    }
  }
}

function ofPalette(index: number): number {
  if (index < 16) return index % 8;
  return index >= 232 ? 0 : nearest([36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6));
}

/** The eight basic colours are numbered by their bits of red, green and blue. */
function nearest(channels: number[]): number {
  const strong = Math.max(...channels) * 0.6;
  return channels.reduce((colour, channel, bit) => colour + (channel > strong ? 1 << bit : 0), 0);
}
