import { autocompletion, type CompletionSource } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { search, searchKeymap } from "@codemirror/search";
import { StateEffect, StateField, type Extension } from "@codemirror/state";
import {
  Decoration,
  EditorView,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  MatchDecorator,
  placeholder,
  ViewPlugin,
  type DecorationSet,
  type ViewUpdate,
} from "@codemirror/view";

import type { Span } from "../yaml/places";
import { look } from "./look";

export const choose = StateEffect.define<Span | null>();

const chosenLine = Decoration.line({ class: "cm-chosen" });
const chosenLines = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(lines, { effects, changes, newDoc }) {
    const span = effects.find((each) => each.is(choose))?.value;
    if (span === undefined) return lines.map(changes);
    if (span === null) return Decoration.none;
    const [first, last] = [newDoc.lineAt(span.from).number, newDoc.lineAt(span.to).number];
    return Decoration.set(
      Array.from({ length: last - first + 1 }, (_, i) => chosenLine.range(newDoc.line(first + i).from)),
    );
  },
  provide: (field) => EditorView.decorations.from(field),
});

const placeholderMarks = new MatchDecorator({
  regexp: /(?<!\\)\{\{ *[\p{L}\p{N}_$][\p{L}\p{N}_$.-]*\?? *\}\}/gu,
  decoration: Decoration.mark({ class: "cm-placeholder-name" }),
});

const DEEPEST_HANG = 24;
/** The rest of a wrapped line hangs below its start. At the margin, it would read as a key of the template. */
const hangingIndents = new MatchDecorator({
  regexp: /^ *(?:- +)*\S/g,
  decorate: (add, from, _, [start]) => {
    const style = `--hang: ${Math.min(start.length + 1, DEEPEST_HANG)}ch`;
    add(from, from, Decoration.line({ attributes: { style } }));
  },
});

function decorating(decorator: MatchDecorator): Extension {
  return ViewPlugin.define(
    (view) => ({
      marks: decorator.createDeco(view),
      update({ docChanged, viewportChanged }: ViewUpdate) {
        if (docChanged || viewportChanged) this.marks = decorator.createDeco(view);
      },
    }),
    { decorations: (plugin) => plugin.marks },
  );
}

/** Tab is not bound, so it leaves the text as it leaves any field. */
export function extensions(completions: CompletionSource): Extension {
  return [
    EditorView.cspNonce.of(document.querySelector<HTMLMetaElement>("meta[property=csp-nonce]")?.nonce ?? ""),
    EditorView.contentAttributes.of({ "aria-label": "Template text", tabindex: "0" }),
    EditorView.lineWrapping,
    lineNumbers(),
    highlightActiveLineGutter(),
    highlightSpecialChars(),
    history(),
    search({ top: true }),
    autocompletion({ override: [completions], icons: false }),
    keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
    yaml(),
    chosenLines,
    decorating(placeholderMarks),
    decorating(hangingIndents),
    placeholder("Type or paste a template here"),
    look,
  ];
}
