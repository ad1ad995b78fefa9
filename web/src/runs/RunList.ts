import type { Paged } from "../api/client";
import { startOf, type Run } from "./filters";

export const PAGE = 50;
export const MOST_SHOWN = 500;
const SHOW_EVERY_MS = 400;

export type ReadPage = (limit: number, cursor: string | undefined, signal: AbortSignal) => Promise<Paged<Run>>;

export interface Shown {
  /** Undefined until the first page has come. */
  runs: Run[] | undefined;
  /** What lies below them: nothing, another page, or more than one list holds. */
  rest: "none" | "page" | "beyond";
  isReadingMore: boolean;
  isPaused: boolean;
  error: Error | null;
}

interface Held {
  run: Run;
  startedAt: number;
  /** Orders those that started in the same millisecond as the server does. */
  rank: number;
}

/**
 * The runs that meet one filter: pages from the server, with the stream's changes laid over them.
 *
 * The stream tells of every change from its snapshot on. So pages that are read after a snapshot leave no gap, and
 * what is heard during a read can safely replace what that read brings.
 */
export class RunList {
  #shown: Shown = { runs: undefined, rest: "none", isReadingMore: false, isPaused: false, error: null };
  #held = new Map<string, Held>();
  /** The list is whole back to this time. An older run that is heard of is not shown, as it would follow a gap. */
  #floor = Infinity;
  #serial = 0;
  #reading: { leaving: AbortController; heard: Map<string, Run> } | null = null;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #onChange: (() => void) | undefined;

  constructor(
    private readonly readPage: ReadPage,
    private readonly admits: (run: Run) => boolean,
  ) {}

  shown = (): Shown => this.#shown;

  subscribe = (onChange: () => void): (() => void) => {
    this.#onChange = onChange;
    return () => {
      this.#onChange = undefined;
      this.#reading?.leaving.abort();
      this.#reading = null;
      clearTimeout(this.#timer);
      this.#timer = undefined;
    };
  };

  /** However many are heard, they are shown together. */
  hear(run: Run): void {
    this.#reading?.heard.set(run.id, run);
    if (!this.#take(run, 1)) return;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#show();
      if (this.#hasRunLow()) void this.readAgain();
    }, SHOW_EVERY_MS);
  }

  /** From the top, and as far back as what is shown, which stays meanwhile. */
  async readAgain(extra = this.#shown.isReadingMore ? PAGE : 0): Promise<void> {
    this.#reading?.leaving.abort();
    const { leaving, heard } = (this.#reading = { leaving: new AbortController(), heard: new Map<string, Run>() });
    this.#tell({ isReadingMore: extra > 0 });
    const page = await this.#readFromTop(extra, leaving.signal).catch((error: unknown) => error as Error);
    if (leaving.signal.aborted) return;
    this.#reading = null;
    if (page instanceof Error) {
      this.#tell({ error: page, isReadingMore: false });
      return;
    }
    this.#held.clear();
    for (const run of page.items) this.#take(run, -1);
    for (const run of heard.values()) this.hear(run);
    this.#floor = page.nextCursor === null ? -Infinity : Math.min(...page.items.map(startOf));
    this.#tell({ error: null, isReadingMore: false });
    this.#show(extra > 0);
  }

  /** No cursor is kept, since the list's end moves as runs come and go. */
  readMore(): Promise<void> {
    return this.readAgain(PAGE);
  }

  /** While paused, changes are kept and not shown. */
  pause(isPaused: boolean): void {
    this.#tell({ isPaused });
    this.#show();
    if (this.#hasRunLow()) void this.readAgain();
  }

  async #readFromTop(extra: number, signal: AbortSignal): Promise<Paged<Run>> {
    const before = this.#shown.runs ?? [];
    const oldest = Math.min(...before.map(startOf));
    let { items, nextCursor } = await this.readPage(Math.max(PAGE, before.length + extra), undefined, signal);
    while (nextCursor !== null && items.length < MOST_SHOWN && items.every((run) => startOf(run) > oldest)) {
      const page = await this.readPage(PAGE, nextCursor, signal);
      [items, nextCursor] = [[...items, ...page.items], page.nextCursor];
    }
    return { items, nextCursor };
  }

  /** Whether that changes anything. `side` is 1 for a run that is newer than its equals, and -1 for an older one. */
  #take(run: Run, side: 1 | -1): boolean {
    if (!this.admits(run)) return this.#held.delete(run.id);
    const rank = this.#held.get(run.id)?.rank ?? side * ++this.#serial;
    this.#held.set(run.id, { run, startedAt: startOf(run), rank });
    return true;
  }

  #show(isAskedFor = false): void {
    if (this.#floor === Infinity) return;
    const sorted = [...this.#held.values()].sort((a, b) => b.startedAt - a.startedAt || b.rank - a.rank);
    for (const { run, startedAt } of sorted.splice(MOST_SHOWN)) {
      this.#held.delete(run.id);
      this.#floor = Math.max(this.#floor, startedAt);
    }
    if (this.#shown.isPaused && this.#shown.runs && !isAskedFor) return;
    const runs = sorted.filter((each) => each.startedAt >= this.#floor).map((each) => each.run);
    const hasMore = this.#floor > -Infinity;
    this.#tell({ runs, rest: !hasMore ? "none" : runs.length < MOST_SHOWN ? "page" : "beyond" });
  }

  /** Most of them have left the filter, so older ones should move up. */
  #hasRunLow(): boolean {
    const { runs = [], rest } = this.#shown;
    return rest === "page" && runs.length < PAGE / 2 && !this.#reading;
  }

  #tell(changes: Partial<Shown>): void {
    this.#shown = { ...this.#shown, ...changes };
    this.#onChange?.();
  }
}
