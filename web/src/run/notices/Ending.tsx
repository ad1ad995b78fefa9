import { Ban, GitFork, ScrollText } from "lucide-react";

import { Button } from "../../ui/Button";
import { Callout } from "../../ui/Callout";
import { counted } from "../../ui/format";
import type { Controls } from "../controls";
import type { Obstacle, Run } from "../reads";
import { Message, RootLink, StepName } from "./parts";
import { RetryButton } from "./RetryButton";

/** In the order in which one explains a failure better than the next. */
const causes: Partial<Record<Obstacle["kind"], { what: string; advice: string }>> = {
  failed: {
    what: "failed",
    advice: "Retry keeps what has finished and tries this again. To change an input or the template first, fork.",
  },
  outOfRounds: {
    what: "ran out of rounds",
    advice: "Retry gives it as many rounds again. To change the loop first, edit the template and fork.",
  },
  waitedTooLong: {
    what: "waited too long",
    advice:
      "It was suspended for longer than the workspace’s suspendedStepTimeout. Retry starts the wait again. To lift the limit for this step, give it extras.awaitApproval: true.",
  },
  interrupted: {
    what: "was interrupted, and may have had its effect",
    advice: "It is not idempotent, so it was not started again. Check whether its work was done before you retry.",
  },
  rejected: { what: "was rejected", advice: "The steps behind it did not run. To be asked again, fork from it." },
  noTerminal: {
    what: "reached no terminal",
    advice: "Every step has ended, so a retry would change nothing. Fork from the step that chose the route.",
  },
};

interface Props {
  run: Run;
  obstacles: Obstacle[];
  controls: Controls;
}

/** A run that completed gets a notice only if a gate was rejected on the way. */
export function Ending({ run, obstacles, controls }: Props) {
  const kinds = run.status === "completed" ? ["rejected"] : Object.keys(causes);
  const known = kinds.flatMap((kind) => obstacles.filter((each) => each.kind === kind));
  const isCancelled = run.status === "cancelled";
  const first = isCancelled ? known.find((each) => each.kind === "interrupted") : known[0];
  if (!first && run.status === "completed") return null;

  const others = known.filter((each) => each !== first && each.kind !== "noTerminal");
  const step = first?.step ?? null;
  const cause = first && causes[first.kind];
  const hasEndedAll = first?.kind === "rejected" || first?.kind === "noTerminal";
  const headline = first && (
    <>
      <StepName obstacle={first} controls={controls} /> {cause?.what}
    </>
  );
  const actions = (
    <>
      {step !== null && !hasEndedAll && (
        <Button isSmall icon={ScrollText} onClick={() => controls.showLog(step)}>
          Show log
        </Button>
      )}
      {controls.inRoot && <RootLink to={controls.inRoot(step)} />}
      {!controls.inRoot && step !== null && (
        <Button isSmall icon={GitFork} onClick={() => controls.fork(step)}>
          Fork from it
        </Button>
      )}
      {!controls.inRoot && !hasEndedAll && <RetryButton run={run} obstacles={known} onRetried={controls.reopen} />}
    </>
  );
  return (
    <Callout
      tone={run.status === "failed" ? "bad" : isCancelled && first ? "warn" : "plain"}
      icon={isCancelled ? Ban : undefined}
      title={isCancelled ? <>The run was cancelled{headline && <>. {headline}</>}</> : (headline ?? "The run failed")}
      actions={actions}
    >
      <Message text={first ? first.message : run.error} label={first?.kind === "rejected" ? "Reason" : "Error"} />
      <p>{cause?.advice ?? "Retry keeps what has finished, and goes on from there."}</p>
      {others.length > 0 && (
        <details>
          <summary>{counted(others.length, "more step")} to look at</summary>
          <ul>
            {others.map((each) => (
              <li key={each.step}>
                <StepName obstacle={each} controls={controls} /> {causes[each.kind]?.what}
              </li>
            ))}
          </ul>
        </details>
      )}
    </Callout>
  );
}
