import { ArrowUpRight } from "lucide-react";

import { LinkButton } from "../../ui/Button";
import type { Controls } from "../controls";
import type { Obstacle } from "../reads";
import styles from "./Notices.module.css";

export interface About {
  obstacle: Obstacle;
  controls: Controls;
}

/** Opens the step's pane. */
export function StepName({ obstacle: { step, others }, controls }: About) {
  if (step === null) return "The run";
  return (
    <>
      <button type="button" className={styles.step} onClick={() => controls.select(step)}>
        {step}
      </button>
      {others > 0 && ` (and ${others.toLocaleString("en")} more)`}
    </>
  );
}

export function Message({ text, label }: { text: string | null; label: string }) {
  if (!text) return null;
  return (
    <pre role="group" aria-label={label} tabIndex={0} className={styles.message}>
      {text}
    </pre>
  );
}

export function RootLink({ to }: { to: string }) {
  return (
    <LinkButton isSmall icon={ArrowUpRight} to={to}>
      Go to the root run
    </LinkButton>
  );
}
