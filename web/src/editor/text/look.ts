import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const wash = (token: string, percent: number) => `color-mix(in srgb, var(--${token}) ${percent}%, transparent)`;
// CodeMirror's own underline is a data: URL, which the page's policy forbids.
const underline = (style: string, token: string) => ({
  backgroundImage: "none",
  textDecoration: `underline ${style} var(--${token})`,
  textDecorationSkipInk: "none",
  textUnderlineOffset: "3px",
});
const control = {
  minHeight: "26px",
  padding: "2px 8px",
  border: "1px solid var(--line-strong)",
  borderRadius: "var(--radius)",
  background: "var(--surface)",
  fontSize: "var(--text-s)",
};

const theme = EditorView.theme({
  "&": { height: "100%", background: "var(--surface)", color: "var(--text)", fontSize: "var(--text-s)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", fontVariantLigatures: "none", lineHeight: "1.65" },
  ".cm-content": { padding: "var(--space-2) 0", caretColor: "var(--text)" },
  ".cm-line": { paddingLeft: "calc(6px + var(--hang, 0px))", textIndent: "calc(-1 * var(--hang, 0px))" },
  ".cm-placeholder": { color: "var(--text-soft)" },
  ".cm-gutters": { border: "none", background: "var(--surface)", color: "var(--text-soft)" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "36px", padding: "0 var(--space-2)" },
  ".cm-activeLineGutter": { background: "none" },
  "&.cm-focused .cm-activeLineGutter": { color: "var(--text)", fontWeight: "700" },
  ".cm-chosen": { background: wash("accent", 7), boxShadow: "inset 2px 0 var(--accent)" },
  ".cm-placeholder-name, .cm-placeholder-name *": { color: "var(--violet)" },
  ".cm-specialChar": { color: "var(--bad)" },
  ".cm-searchMatch": { background: "var(--warn-wash)", outline: `1px solid ${wash("warn", 40)}` },
  ".cm-searchMatch-selected": { background: "var(--warn-wash)", outline: "2px solid var(--warn)" },
  ".cm-lintRange-error": underline("wavy", "bad"),
  ".cm-lintRange-warning": underline("dashed", "warn"),
  ".cm-diagnostic": { maxWidth: "420px", padding: "6px 10px", fontFamily: "var(--sans)" },
  ".cm-diagnostic-error": { borderLeft: "3px solid var(--bad)" },
  ".cm-diagnostic-warning": { borderLeft: "3px solid var(--warn)" },
  ".cm-panels": { zIndex: "1", background: "var(--ground)", color: "var(--text)" },
  ".cm-panels-top": { borderBottom: "1px solid var(--line)" },
  ".cm-panel.cm-search label": { display: "inline-flex", alignItems: "center", fontSize: "var(--text-s)" },
  ".cm-panel.cm-search [name=close]": { width: "24px", height: "24px", color: "var(--text)" },
  ".cm-textfield": control,
  ".cm-button, .cm-button:active": control,
  ".cm-tooltip": {
    border: "1px solid var(--line)",
    borderRadius: "var(--radius)",
    background: "var(--surface)",
    boxShadow: "var(--shadow-l)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 8px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-wash)", color: "var(--accent)" },
});

const colours = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: "var(--busy)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.lineComment, color: "var(--text-soft)", fontStyle: "italic" },
  { tag: [tags.labelName, tags.typeName, tags.keyword], color: "var(--warn)" },
  { tag: [tags.punctuation, tags.meta, tags.special(tags.string)], color: "var(--text-soft)" },
]);

export const look = [theme, syntaxHighlighting(colours)];
