import { isolateHistory, redo, redoDepth, undo, undoDepth } from "@codemirror/commands";
import { setDiagnostics } from "@codemirror/lint";
import { diff } from "@codemirror/merge";
import { openSearchPanel } from "@codemirror/search";
import { EditorState, Transaction, type Annotation } from "@codemirror/state";
import { EditorView, type ViewUpdate } from "@codemirror/view";

import { placedSteps, stepAt, type PlacedProblem, type PlacedStep } from "../locating";
import { read, type Reading } from "../yaml/reading";
import { complete } from "./completion";
import { choose, extensions } from "./extensions";

const SETTLES_AFTER_MS = 200;
const DIFF_EFFORT = { scanLimit: 5000 };

export interface Snapshot {
  text: string;
  /** While someone types, it is a moment behind. */
  reading: Reading;
  /** As of the last text that parsed. */
  steps: PlacedStep[];
  selected: string | null;
  canUndo: boolean;
  canRedo: boolean;
}

/** The template's text, which is the only truth, with its history and the step that is selected. */
export class Source {
  private state: EditorState;
  private view: EditorView | undefined;
  private current: Snapshot;
  private schema: unknown;
  private template: unknown;
  private settling: number | undefined;
  private lastField: string | undefined;
  private readonly listeners = new Set<() => void>();

  constructor(text: string, selected: string | null) {
    const reading = read(text);
    this.template = reading.value;
    this.current = { text, reading, steps: placedSteps(reading), selected, canUndo: false, canRedo: false };
    const completing = extensions((context) => {
      const own = this.chosen();
      const others = this.current.steps.filter(
        (each) => each !== own && (!own || each.list.join() === own.list.join()),
      );
      return complete(context, { schema: this.schema, template: this.template, others });
    });
    this.state = EditorState.create({
      doc: text,
      extensions: [completing, EditorView.updateListener.of((update) => this.onUpdate(update))],
    });
  }

  readonly snapshot = (): Snapshot => this.current;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** A React ref. */
  readonly mount = (parent: HTMLElement | null): (() => void) | undefined => {
    if (!parent) return;
    const view = (this.view = new EditorView({ state: this.state, parent }));
    this.select(this.current.selected);
    return () => {
      clearTimeout(this.settling);
      view.destroy();
    };
  };

  readonly undo = (): void => this.perform(undo);
  readonly redo = (): void => this.perform(redo);
  readonly search = (): void => this.perform(openSearchPanel);

  private perform(command: (view: EditorView) => boolean): void {
    if (this.view) command(this.view);
  }

  /** Marks its lines, and scrolls to them. */
  readonly select = (name: string | null): void => {
    this.settle({ selected: name });
    const step = this.chosen();
    const { view } = this;
    if (!view || !step || step.to > this.state.doc.length) return;
    const { scrollTop, clientHeight } = view.scrollDOM;
    const isShown =
      view.lineBlockAt(step.from).top >= scrollTop && view.lineBlockAt(step.to).bottom < scrollTop + clientHeight;
    const effects = EditorView.scrollIntoView(step.from, isShown ? {} : { y: "start", yMargin: 60 });
    view.dispatch({ effects, selection: { anchor: step.from } });
  };

  completeFrom(schema: unknown): void {
    this.schema = schema;
  }

  /** One step of undo. Keystrokes in one `field` of a form join, as they do in the text. */
  edit(text: string, field?: string): void {
    const joins = field !== undefined && field === this.lastField;
    this.change(text, joins ? [] : [isolateHistory.of(field === undefined ? "full" : "before")]);
    this.lastField = field;
  }

  /** Someone else's changes. Were they undone, the next save would drop them unseen. */
  takeIn(text: string): void {
    this.change(text, [Transaction.addToHistory.of(false)]);
  }

  goToLine(number: number): void {
    const line = this.line(number);
    const effects = EditorView.scrollIntoView(line.from, { y: "center" });
    this.view?.focus();
    this.view?.dispatch({ selection: { anchor: line.from }, effects, userEvent: "select" });
  }

  /** Those of an older text are dropped. */
  underline(text: string, problems: PlacedProblem[]): void {
    if (text !== this.current.text) return;
    const found = problems.flatMap(({ line, severity, message }) =>
      line ? [{ ...this.line(line), severity, message }] : [],
    );
    this.view?.dispatch(setDiagnostics(this.state, found));
  }

  /** Without its indentation. */
  private line(number: number) {
    const { from, to, text } = this.state.doc.line(Math.min(number, this.state.doc.lines));
    return { from: from + Math.max(0, text.search(/\S/)), to };
  }

  private chosen(): PlacedStep | undefined {
    return this.current.steps.find((each) => each.name === this.current.selected);
  }

  private change(text: string, annotations: Annotation<unknown>[]): void {
    const changes = diff(this.current.text, text, DIFF_EFFORT).map(({ fromA, toA, fromB, toB }) => ({
      from: fromA,
      to: toA,
      insert: text.slice(fromB, toB),
    }));
    this.view?.dispatch({ changes, annotations });
  }

  private onUpdate({ state, view, docChanged, transactions }: ViewUpdate): void {
    this.state = state;
    const isByHand = view.hasFocus && transactions.some((each) => each.annotation(Transaction.userEvent));
    if (docChanged) {
      this.lastField = undefined;
      this.publish({ text: state.doc.toString(), canUndo: undoDepth(state) > 0, canRedo: redoDepth(state) > 0 });
    }
    if (!isByHand) {
      if (docChanged) this.settle({});
      return;
    }
    clearTimeout(this.settling);
    if (this.current.reading.text === this.current.text) this.followCursor();
    else this.settling = window.setTimeout(() => this.followCursor(), SETTLES_AFTER_MS);
  }

  private followCursor(): void {
    this.settle({});
    if (this.current.reading.value === undefined) return;
    const { head } = this.state.selection.main;
    const selected = stepAt(this.current.steps, head, this.state.doc.lineAt(head))?.name ?? null;
    if (selected !== this.current.selected) this.settle({ selected });
  }

  private settle(changed: Partial<Snapshot>): void {
    const { text } = this.current;
    if (this.current.reading.text !== text) {
      const reading = read(text);
      changed = { ...changed, reading, ...(reading.value !== undefined && { steps: placedSteps(reading) }) };
      this.template = reading.value ?? this.template;
    }
    this.publish(changed);
    if (this.current.reading.value !== undefined) this.view?.dispatch({ effects: choose.of(this.chosen() ?? null) });
  }

  private publish(changed: Partial<Snapshot>): void {
    this.current = { ...this.current, ...changed };
    for (const listener of this.listeners) listener();
  }
}
