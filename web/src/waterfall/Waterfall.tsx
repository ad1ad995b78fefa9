import { useVirtualizer } from "@tanstack/react-virtual";
import { ChartNoAxesGantt } from "lucide-react";
import { useEffect, useId, useMemo, useRef, useState, type KeyboardEvent } from "react";

import type { Schemas } from "../api/client";
import { shownStatus, StatusIcon, statusLooks } from "../ui/Badge";
import { classes } from "../ui/classes";
import { cost, duration } from "../ui/format";
import { Empty } from "../ui/states";
import { Duration, useClock } from "../ui/time";
import { useSize } from "../ui/useSize";
import { foldLabelsOf, scaleOf, spanOf, ticksOf, type Scale, type Span } from "./scale";
import styles from "./Waterfall.module.css";

type Live = Schemas["LiveStep"];

interface Props {
  run: Pick<Schemas["RunProgress"], "startedAt" | "finishedAt">;
  steps: readonly Live[];
  /** A step's id, or any step path. */
  selected: string | null;
  onSelect: (path: string) => void;
}

const ROW_PX = 32;
const percent = (share: number) => `${share * 100}%`;

/** It fills its parent. */
export function Waterfall({ run, steps, selected, onSelect }: Props) {
  const id = useId();
  const now = useClock((time) => (run.finishedAt === null ? time : Date.parse(run.finishedAt)));
  const origin = run.startedAt === null ? now : Date.parse(run.startedAt);
  const spans = useMemo(() => steps.map((step) => spanOf(step, now)), [steps, now]);
  const scale = useMemo(
    () => scaleOf([origin, Math.max(origin, now), ...spans.flatMap((span) => (span ? [span.start, span.end] : []))]),
    [spans, origin, now],
  );
  const [axis, axisRef] = useSize();
  const ticks = axis ? ticksOf(scale, origin, axis.width) : [];
  const folds = scale.stretches.filter(({ isFolded }) => isFolded);

  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: steps.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 8,
  });
  const selectedId = selected?.split(/[[/]/)[0];
  const chosen = steps.findIndex((step) => step.id === selectedId);
  const [cursor, setCursor] = useState({ index: chosen, chosen });
  const active = Math.max(0, cursor.chosen === chosen ? cursor.index : chosen < 0 ? cursor.chosen : chosen);
  useEffect(() => rows.scrollToIndex(active), [rows, active]);

  const onKeyDown = (event: KeyboardEvent) => {
    const page = Math.floor(event.currentTarget.clientHeight / ROW_PX);
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
    const [move, step] = [(moves as Record<string, number | undefined>)[event.key], steps[active]];
    if (move !== undefined) setCursor({ index: Math.max(0, Math.min(steps.length - 1, active + move)), chosen });
    else if (step && (event.key === "Enter" || event.key === " ")) onSelect(step.id);
    else return;
    event.preventDefault();
  };

  if (!steps.length) return <Empty icon={ChartNoAxesGantt} title="No steps yet" />;
  const shown = rows.getVirtualItems();
  return (
    <div className={styles.waterfall}>
      <div className={classes(styles.row, styles.head)}>
        <span>Step</span>
        <span ref={axisRef} className={styles.track}>
          {ticks.map(({ at, label }) => (
            <span key={at} aria-hidden className={styles.tick} style={{ left: percent(at) }}>
              {label}
            </span>
          ))}
          {foldLabelsOf(scale, axis?.width ?? Infinity).map(({ from, to, ms }) => (
            <span
              key={from}
              className={styles.foldLabel}
              style={{ left: percent(from), width: percent(to - from) }}
              title={`${duration(ms)} in which no step began or ended, drawn shorter`}
            >
              {duration(ms).split(" ", 2).join(" ")}
              <span className="unseen"> drawn shorter</span>
            </span>
          ))}
        </span>
        <span className={styles.figure}>Duration</span>
        <span className={classes(styles.figure, styles.cost)}>Cost</span>
      </div>
      <div
        ref={scroller}
        role="listbox"
        aria-label="Waterfall"
        aria-activedescendant={shown.some(({ index }) => index === active) ? `${id}-${active}` : undefined}
        tabIndex={0}
        className={styles.scroller}
        onKeyDown={onKeyDown}
      >
        <div className={styles.rows} style={{ height: rows.getTotalSize() }}>
          {shown.map(({ index, start }) => {
            const [step, span] = [steps[index], spans[index]];
            return (
              step && (
                <div
                  key={step.id}
                  id={`${id}-${index}`}
                  role="option"
                  aria-selected={index === chosen}
                  aria-posinset={index + 1}
                  aria-setsize={steps.length}
                  className={classes(styles.row, styles.step, index === active && styles.active)}
                  style={{ top: start }}
                  data-status={shownStatus(step)}
                  onClick={() => onSelect(step.id)}
                >
                  <Cells step={step} span={span ?? null} scale={scale} origin={origin} />
                </div>
              )
            );
          })}
          <div aria-hidden className={classes(styles.row, styles.grid)}>
            <span />
            <span className={styles.track}>
              {ticks.map(({ at }) => (
                <span key={at} className={styles.rule} style={{ left: percent(at) }} />
              ))}
              {folds.map(({ start, from, to }) => (
                <span key={start} className={styles.fold} style={{ left: percent(from), width: percent(to - from) }} />
              ))}
            </span>
          </div>
        </div>
      </div>
    </div>
  );
}

function Cells({ step, span, scale, origin }: { step: Live; span: Span | null; scale: Scale; origin: number }) {
  const status = shownStatus(step);
  const { tone, label } = statusLooks[status];
  const isTakenOver = span !== null && span.start < origin;
  return (
    <>
      <span className={styles.name}>
        <span className="clipped" title={step.id}>
          {step.id}
        </span>
        <StatusIcon status={status} />
        {step.itemCounts && (
          <span className="soft small figure">
            {step.itemCounts.ended.toLocaleString("en")}/{step.itemCounts.total.toLocaleString("en")}
          </span>
        )}
      </span>
      <span className={styles.track}>
        {span ? (
          <span
            className={styles.bar}
            data-tone={tone}
            data-taken-over={isTakenOver || undefined}
            title={
              isTakenOver ? "Taken over from an earlier run" : `Began ${duration(span.start - origin)} into the run`
            }
            style={{ left: percent(scale.at(span.start)), width: percent(scale.at(span.end) - scale.at(span.start)) }}
          />
        ) : (
          <span className={classes(styles.note, "clipped")}>{step.reason ? `${label}: ${step.reason}` : label}</span>
        )}
      </span>
      <span className={styles.figure}>
        <Duration of={step} />
      </span>
      <span className={classes(styles.figure, styles.cost, "clipped")} title={cost(step)}>
        {cost(step)}
      </span>
    </>
  );
}
