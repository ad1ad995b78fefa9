import { ServerOff } from "lucide-react";
import { useEffect, useState } from "react";

import { POLL_MS } from "../../api/queries";
import { Callout } from "../../ui/Callout";
import type { Controls } from "../controls";
import type { Obstacle } from "../reads";
import { merged } from "./merging";
import { StepName, type About } from "./parts";

/** Nearly every wait for a worker is over at once, so one is told of only after a second read has found it too. */
const PATIENCE_MS = POLL_MS + 1000;

/** One for each queue and host. */
export function WorkerNotices({ obstacles, controls }: { obstacles: Obstacle[]; controls: Controls }) {
  const waits = obstacles.filter((each) => each.kind === "worker");
  return merged(waits, (each) => each.message).map((obstacle) => (
    <WorkerNotice key={obstacle.step} {...{ obstacle, controls }} />
  ));
}

function WorkerNotice({ obstacle, controls }: About) {
  const [hasLasted, setHasLasted] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setHasLasted(true), PATIENCE_MS);
    return () => clearTimeout(timer);
  }, []);
  if (!hasLasted) return null;

  const [queue = "default"] = obstacle.awaited;
  const title = (
    <>
      <StepName obstacle={obstacle} controls={controls} /> has not been taken up:{" "}
      {obstacle.message ?? "it waits for a worker"}
    </>
  );
  return (
    <Callout tone="warn" icon={ServerOff} title={title}>
      It goes on once one is free. If there is none, start one with{" "}
      <code>stepwell worker{queue !== "default" && ` --queue ${queue}`}</code>
    </Callout>
  );
}
