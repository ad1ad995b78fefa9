import { useState, type KeyboardEvent } from "react";

import { classes } from "../ui/classes";
import { dollars } from "../ui/format";
import styles from "./Chart.module.css";
import { COST, inWords, sizeOf, ticksTo, type Measure } from "./measures";
import type { Cost, Period } from "./periods";

const MOST_LABELS = 6;
/** A budget further above the highest bar than this would flatten them all. */
const BUDGET_REACH = 4;

interface Props {
  label: string;
  periods: Period[];
  measure: Measure;
  budgetUsd: number | null;
}

/** One stop for Tab. The arrow keys, Home and End go from bar to bar. */
export function Chart({ label, periods, measure, budgetUsd }: Props) {
  const [chosenKey, setChosenKey] = useState<string>();
  const chosen = periods.find((each) => each.key === chosenKey) ?? periods.at(-1);
  const highest = Math.max(...periods.map((each) => sizeOf(each, measure)));
  const budget = measure === COST && budgetUsd !== null && budgetUsd <= highest * BUDGET_REACH ? budgetUsd : null;
  const ticks = ticksTo(Math.max(highest, budget ?? 0), measure.least);
  const top = ticks.at(-1) ?? 1;
  const labelEvery = Math.ceil(periods.length / MOST_LABELS);

  const move = (event: KeyboardEvent, from: number) => {
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: periods.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    (event.currentTarget.parentElement?.children[to] as HTMLElement | undefined)?.focus();
  };
  return (
    <div className={styles.chart}>
      <div className={styles.above}>
        <p aria-hidden>
          <strong>{chosen?.label}</strong> <span className="soft">{chosen && inWords(chosen)}</span>
        </p>
        <Legend measure={measure} budget={budget} hasUnpriced={periods.some((each) => each.unpricedCalls > 0)} />
      </div>
      <div className={styles.plot}>
        {ticks.map((tick) => (
          <div key={tick} aria-hidden className={styles.tick} style={{ bottom: share(tick, top) }}>
            <span>{measure.onAxis(tick)}</span>
          </div>
        ))}
        <div role="group" aria-label={label} className={styles.columns}>
          {periods.map((period, index) => (
            <div
              key={period.key}
              role="img"
              aria-label={`${period.label}: ${inWords(period)}`}
              tabIndex={period === chosen ? 0 : -1}
              className={styles.column}
              onFocus={() => setChosenKey(period.key)}
              onPointerEnter={() => setChosenKey(period.key)}
              onKeyDown={(event) => move(event, index)}
            >
              <Parts spent={period} measure={measure} top={top} />
              {measure === COST && period.unpricedCalls > 0 && <span className={styles.unpriced}>?</span>}
              {(periods.length - 1 - index) % labelEvery === 0 && (
                <span className={styles.label}>{period.shortLabel}</span>
              )}
            </div>
          ))}
        </div>
        {budget !== null && <div className={styles.budget} style={{ bottom: share(budget, top) }} />}
      </div>
    </div>
  );
}

function Legend({ measure, budget, hasUnpriced }: { measure: Measure; budget: number | null; hasUnpriced: boolean }) {
  return (
    <div className={styles.legend}>
      {measure !== COST && (
        <>
          <span>
            <i className={styles.solid} /> In
          </span>
          <span>
            <i className={styles.hatched} /> Out
          </span>
        </>
      )}
      {budget !== null && (
        <span>
          <i className={styles.dashed} /> Daily budget, {dollars(budget)}
        </span>
      )}
      {measure === COST && hasUnpriced && (
        <span>
          <b>?</b> Has unpriced calls
        </span>
      )}
    </div>
  );
}

/** For a table's row, whose cells give the figures. */
export function RowBar(props: { spent: Cost; measure: Measure; top: number }) {
  return (
    <div aria-hidden className={styles.rowBar}>
      <Parts {...props} />
    </div>
  );
}

function Parts({ spent, measure, top }: { spent: Cost; measure: Measure; top: number }) {
  return measure
    .parts(spent)
    .map(
      (value, index) =>
        value > 0 && (
          <span
            key={index}
            className={classes(styles.part, index === 0 ? styles.solid : styles.hatched)}
            style={{ flexBasis: share(value, top) }}
          />
        ),
    );
}

function share(value: number, top: number): string {
  return `${(100 * value) / top}%`;
}
