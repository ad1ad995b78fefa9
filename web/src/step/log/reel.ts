import type { Schemas } from "../../api/client";
import { appended, chunkOf, prepended, type Chunk } from "./chunks";

/** More is read when an edge of the window is this near, and a chunk is dropped when it is twice as far. */
const NEAR_PX = 1500;
const AT_END_PX = 8;

export type Place = "end" | { offset: number; isMatch?: boolean };
export type Read = (edge: { offset?: number; before?: number }) => Promise<Schemas["LogRange"]>;

export interface Showing {
  /** Null until the first reading. */
  chunks: readonly Chunk[] | null;
  isFollowing: boolean;
  error: Error | null;
}

/**
 * Moves a window of a few chunks over a log as its reader scrolls. `show` must render at once, with an element in
 * `scroller` for each chunk, so that the text in view can be held still while the window changes around it.
 */
export class Reel {
  private showing: Showing = { chunks: null, isFollowing: true, error: null };
  private wanted: Place | null = "end";
  private size = 0;
  private isBusy = false;
  private isStopped = false;
  private heldAt = 0;

  constructor(
    private readonly scroller: HTMLElement,
    private readonly read: Read,
    private readonly show: (showing: Showing) => void,
  ) {}

  stop(): void {
    this.isStopped = true;
  }

  /** Also tries again after an error. */
  grownTo(size: number): void {
    this.size = Math.max(this.size, size);
    void this.turn();
  }

  goTo(place: Place): void {
    this.wanted = place;
    void this.turn();
  }

  onScroll(): void {
    const { scrollTop } = this.scroller;
    if (scrollTop === this.heldAt) return;
    const hasEnd = (this.showing.chunks?.at(-1)?.end ?? 0) >= this.size;
    const isAtBottom = this.below() <= AT_END_PX;
    const isFollowing = this.showing.isFollowing ? isAtBottom || scrollTop > this.heldAt : isAtBottom && hasEnd;
    this.heldAt = scrollTop;
    if (isFollowing !== this.showing.isFollowing) this.update({ isFollowing });
    void this.turn();
  }

  onResize(): void {
    if (this.showing.isFollowing) this.scrollTo(this.scroller.scrollHeight);
    void this.turn();
  }

  /** About which byte is at the top of the view. */
  position(): number {
    const top = this.scroller.scrollTop;
    const blocks = this.blocks();
    const index = blocks.findLastIndex((block) => block.offsetTop <= top);
    const [block, chunk] = [blocks[index], this.showing.chunks?.[Math.max(index, 0)]];
    const share = block ? Math.min(1, (top - block.offsetTop) / (block.offsetHeight || 1)) : 0;
    return chunk ? Math.round(chunk.offset + share * (chunk.end - chunk.offset)) : 0;
  }

  private async turn(): Promise<void> {
    if (this.isBusy) return;
    this.isBusy = true;
    try {
      // The caller may be rendering.
      await Promise.resolve();
      while (!this.isStopped && ((await this.advance()) || this.wanted !== null)) this.trim();
    } catch (error) {
      this.update({ error: error as Error });
    } finally {
      this.isBusy = false;
    }
  }

  /** Makes one reading if one is needed, and tells whether that gave anything. */
  private async advance(): Promise<boolean> {
    const { chunks, isFollowing } = this.showing;
    const [first, last] = [chunks?.[0], chunks?.at(-1)];
    if (this.wanted !== null) return this.jump(this.wanted);
    if (!chunks || !first || !last) return false;
    if (last.end < this.size && (isFollowing || this.below() < NEAR_PX)) {
      const range = await this.readAndNote({ offset: last.end });
      // A step can write faster than anybody reads.
      const isFarBehind = this.showing.isFollowing && range.size - range.end > 16 * (range.end - range.offset) + 1e5;
      if (isFarBehind) return this.jump("end");
      if (range.end > last.end) {
        this.hold("top", appended(chunks, chunkOf(range)));
        return true;
      }
    }
    if (first.offset === 0 || this.scroller.scrollTop > NEAR_PX) return false;
    const range = await this.readAndNote({ before: first.offset });
    this.hold("bottom", prepended(chunks, chunkOf(range)));
    return range.offset < first.offset;
  }

  private async jump(place: Place): Promise<boolean> {
    const range = await this.readAndNote(place === "end" ? {} : { offset: place.offset });
    const isMatch = place !== "end" && place.isMatch === true;
    let chunks = [chunkOf(range, place !== "end")];
    if (place !== "end" && range.offset > 0) {
      chunks = prepended(chunks, chunkOf(await this.readAndNote({ before: range.offset })));
    }
    if (this.wanted !== null && this.wanted !== place) return true;
    this.wanted = null;
    this.update({ chunks, isFollowing: place === "end" });
    const anchor = this.scroller.querySelector<HTMLElement>("[data-anchor]");
    const margin = isMatch ? this.scroller.clientHeight / 3 : 12;
    this.scrollTo(anchor ? anchor.offsetTop - margin : this.scroller.scrollHeight);
    return true;
  }

  private async readAndNote(edge: Parameters<Read>[0]): Promise<Schemas["LogRange"]> {
    const range = await this.read(edge);
    this.size = Math.max(this.size, range.size);
    if (this.showing.error) this.update({ error: null });
    return range;
  }

  private trim(): void {
    const chunks = this.showing.chunks ?? [];
    const [first, last] = [this.blocks().at(0), this.blocks().at(-1)];
    if (!first || !last || chunks.length < 3) return;
    if (this.scroller.scrollTop - first.offsetHeight > 2 * NEAR_PX) this.hold("bottom", chunks.slice(1));
    else if (this.below() - last.offsetHeight > 2 * NEAR_PX) this.hold("top", chunks.slice(0, -1));
  }

  /** Changes the window at one edge, and keeps the view's distance from the other. */
  private hold(edge: "top" | "bottom", chunks: readonly Chunk[]): void {
    // A scroll whose event has yet to come counts too.
    this.onScroll();
    const { scrollTop, scrollHeight } = this.scroller;
    this.update({ chunks });
    const grown = this.scroller.scrollHeight - scrollHeight;
    this.scrollTo(this.showing.isFollowing ? this.scroller.scrollHeight : scrollTop + (edge === "top" ? 0 : grown));
  }

  private scrollTo(top: number): void {
    if (top !== this.scroller.scrollTop) this.scroller.scrollTop = top;
    this.heldAt = this.scroller.scrollTop;
  }

  private update(change: Partial<Showing>): void {
    this.showing = { ...this.showing, ...change };
    if (!this.isStopped) this.show(this.showing);
  }

  private below(): number {
    return this.scroller.scrollHeight - this.scroller.scrollTop - this.scroller.clientHeight;
  }

  private blocks(): HTMLElement[] {
    return [...this.scroller.querySelectorAll<HTMLElement>(":scope > pre")];
  }
}
