import {
  useEffect,
  useId,
  useRef,
  useState,
  type CSSProperties,
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
} from "react";

import { useRemembered } from "../ui/remembered";
import styles from "./Panes.module.css";

/** The side pane's share of the width, in percent. */
const SHARE = { least: 25, usual: 44, most: 75, step: 4 };

function bounded(share: number): number {
  return Math.round(Math.min(SHARE.most, Math.max(SHARE.least, share)) * 10) / 10;
}

/** `side` goes beside the children, behind a handle that sizes it, or below them on a narrow screen. */
export function Panes({ step, side, children }: { step: string | null; side: ReactNode; children: ReactNode }) {
  const [kept, keep] = useRemembered("stepPane", String(SHARE.usual));
  const [dragged, setDragged] = useState<number | null>(null);
  const panes = useRef<HTMLDivElement>(null);
  const id = useId();
  const share = dragged ?? bounded(Number(kept) || SHARE.usual);

  const aside = useRef<HTMLElement>(null);
  const isOpen = step !== null;
  // Below the graph, it would open unseen.
  useEffect(() => {
    aside.current?.scrollIntoView({ block: "nearest" });
  }, [step]);
  // Closing it takes the focus away, which then goes back to what opened it.
  useEffect(() => {
    const opener = document.activeElement;
    if (!isOpen || !(opener instanceof HTMLElement)) return;
    return () => {
      if (document.activeElement === document.body) opener.focus();
    };
  }, [isOpen]);

  const drag = (event: PointerEvent) => {
    const box = panes.current?.getBoundingClientRect();
    if (box && dragged !== null) setDragged(bounded(((box.right - event.clientX) / box.width) * 100));
  };
  const press = (event: KeyboardEvent) => {
    const keys = { ArrowLeft: share + SHARE.step, ArrowRight: share - SHARE.step, Home: SHARE.least, End: SHARE.most };
    const next = (keys as Partial<Record<string, number>>)[event.key];
    if (next === undefined) return;
    event.preventDefault();
    keep(String(bounded(next)));
  };

  return (
    <div ref={panes} className={styles.panes} style={{ "--share": `${share}%` } as CSSProperties}>
      <div className={`sheet ${styles.main}`}>{children}</div>
      {side && (
        <>
          <div
            role="separator"
            tabIndex={0}
            aria-label="Width of the step's pane"
            aria-orientation="vertical"
            aria-controls={id}
            aria-valuemin={SHARE.least}
            aria-valuemax={SHARE.most}
            aria-valuenow={share}
            className={styles.handle}
            onKeyDown={press}
            onDoubleClick={() => keep(String(SHARE.usual))}
            onPointerDown={(event) => {
              event.currentTarget.setPointerCapture(event.pointerId);
              setDragged(share);
            }}
            onPointerMove={drag}
            onLostPointerCapture={() => {
              keep(String(share));
              setDragged(null);
            }}
          />
          <aside id={id} ref={aside} aria-label="The chosen step" className={`sheet ${styles.side}`}>
            {side}
          </aside>
        </>
      )}
    </div>
  );
}
