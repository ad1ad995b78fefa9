import { useQueries, type UseQueryOptions } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { useRef, type KeyboardEvent } from "react";

import type { Schemas } from "../api/client";
import { shownStatus, StatusIcon } from "../ui/Badge";
import { cost } from "../ui/format";
import { ErrorNote } from "../ui/states";
import { Duration } from "../ui/time";
import styles from "./Rows.module.css";

export const PAGE_ROWS = 100;
const ROW_HEIGHT = 48;

export type Source = (page: number) => UseQueryOptions<Schemas["StepRows"]>;

interface Props {
  /** A list that is left for one of its rows comes back where it was. */
  name: string;
  label: string;
  total: number;
  source: Source;
  onOpen: (id: string) => void;
}

let lastLeft = { name: "", scrollTop: 0 };

/** Only the rows in view are rendered, and only their pages are read. */
export function RowList({ name, label, total, source, onOpen }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: total,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    initialOffset: lastLeft.name === name ? lastLeft.scrollTop : 0,
    overscan: 5,
  });
  const shown = virtualizer.getVirtualItems();
  const numbers = [...new Set(shown.map(({ index }) => Math.floor(index / PAGE_ROWS)))];
  const pages = useQueries({ queries: numbers.map(source) });
  const failed = pages.find((page) => page.error);
  const open = (id: string) => {
    lastLeft = { name, scrollTop: scroller.current?.scrollTop ?? 0 };
    onOpen(id);
  };
  return (
    <>
      {failed && <ErrorNote error={failed.error} onRetry={() => void failed.refetch()} />}
      <div ref={scroller} role="group" aria-label={`List of ${label}`} tabIndex={0} className={styles.scroller}>
        <ul style={{ height: virtualizer.getTotalSize() }} onKeyDown={moveFocus}>
          {shown.map(({ index, start }) => {
            const row = pages[numbers.indexOf(Math.floor(index / PAGE_ROWS))]?.data?.items[index % PAGE_ROWS];
            return (
              <li key={index} aria-posinset={index + 1} aria-setsize={total} style={{ top: start, height: ROW_HEIGHT }}>
                {row ? <Row row={row} onOpen={open} /> : <span className={styles.awaited} />}
              </li>
            );
          })}
        </ul>
      </div>
    </>
  );
}

function Row({ row, onOpen }: { row: Schemas["StepRow"]; onOpen: Props["onOpen"] }) {
  const outcome = row.error ?? row.outputPreview ?? row.reason;
  const price = cost(row);
  return (
    <button type="button" className={styles.row} onClick={() => onOpen(row.id)}>
      <StatusIcon status={shownStatus(row)} />
      <span className={styles.words}>
        <span className="clipped">
          <strong>{row.id.replace(/^[^[]*(?=\[)/, "")}</strong> {row.itemPreview}
        </span>
        {outcome && <span className={`small clipped ${row.error === null ? "soft" : styles.error}`}>{outcome}</span>}
      </span>
      <span className={`soft small ${styles.figures}`}>
        <Duration of={row} />
        {price !== "–" && <span className="figure">{price}</span>}
      </span>
    </button>
  );
}

function moveFocus(event: KeyboardEvent) {
  const row = (event.target as HTMLElement).closest("li");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")?.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
}
