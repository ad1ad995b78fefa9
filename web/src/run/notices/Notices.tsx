import type { Schemas } from "../../api/client";
import { Callout } from "../../ui/Callout";
import { counted } from "../../ui/format";
import { ErrorNote } from "../../ui/states";
import type { Controls } from "../controls";
import { hasEnded } from "../live";
import type { Run, useObstacles } from "../reads";
import { Ending } from "./Ending";
import { Gates } from "./Gates";
import styles from "./Notices.module.css";
import { Stopping } from "./Stopping";
import { Waits } from "./Waits";
import { WorkerNotices } from "./WorkerNotices";

interface Props {
  run: Run;
  origin: Schemas["RunOrigin"] | undefined;
  obstacles: ReturnType<typeof useObstacles>;
  controls: Controls;
  isHidden: boolean;
}

/** Why the run is not moving, and what to do. However much that is, it takes less than half of the window. */
export function Notices({ run, origin, obstacles, controls, isHidden }: Props) {
  const { data, isCurrent } = obstacles;
  // An open run keeps what was last read, so that a half-typed answer survives a change of status.
  const open = data && !hasEnded(run) && !hasEnded(data) ? data : null;
  const gates = open?.items.filter((each) => each.kind === "gate") ?? [];
  return (
    <section aria-label="Notices" hidden={isHidden} className={styles.notices}>
      <ErrorNote error={obstacles.error} onRetry={() => void obstacles.refetch()} />
      {data && isCurrent && hasEnded(run) && <Ending {...{ run, controls }} obstacles={data.items} />}
      {open?.outcome && <Stopping outcome={open.outcome} obstacles={open.items} controls={controls} />}
      {origin && gates.length > 0 && <Gates origin={origin} news={gates.map((gate) => gate.step).join()} />}
      {open && <WorkerNotices obstacles={open.items} controls={controls} />}
      {open && <Waits {...{ run, controls }} obstacles={open.items} />}
      {run.warnings.length > 0 && <Warnings warnings={run.warnings} />}
    </section>
  );
}

function Warnings({ warnings: [first, ...others] }: { warnings: string[] }) {
  return (
    <Callout tone="warn">
      <p className="wrapped">
        <strong>Warning:</strong> {first}
      </p>
      {others.length > 0 && (
        <details>
          <summary>{counted(others.length, "more warning")}</summary>
          <ul>
            {others.map((warning, index) => (
              <li key={index} className="wrapped">
                {warning}
              </li>
            ))}
          </ul>
        </details>
      )}
    </Callout>
  );
}
