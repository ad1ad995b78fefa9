import { Hourglass } from "lucide-react";

import type { Schemas } from "../../api/client";
import { Callout } from "../../ui/Callout";
import type { Controls } from "../controls";
import type { Obstacle } from "../reads";
import { Message, StepName } from "./parts";

interface Props {
  outcome: Schemas["RunProgress"]["status"];
  obstacles: Obstacle[];
  controls: Controls;
}

export function Stopping({ outcome, obstacles, controls }: Props) {
  if (outcome === "completed") return null;
  const failure = obstacles.find((each) => each.kind === "failed");
  const finishing = obstacles.find((each) => each.kind === "finishing");
  const title = failure ? (
    <>
      <StepName obstacle={failure} controls={controls} /> failed, and the run is stopping
    </>
  ) : (
    `The run is ${outcome === "cancelled" ? "being cancelled" : "failing"}`
  );
  return (
    <Callout tone={outcome === "failed" ? "bad" : "warn"} icon={Hourglass} title={title}>
      <Message text={failure?.message ?? null} label="Error" />
      {finishing ? (
        <p>
          <StepName obstacle={finishing} controls={controls} /> is not idempotent, so it may finish first. Wait for it,
          or force the run to stop.
        </p>
      ) : (
        <p>It ends once its steps have stopped and its finally, if it has one, has run.</p>
      )}
    </Callout>
  );
}
