import { Clock, ListChecks, ListOrdered, Puzzle, Radio, Ticket, Unplug } from "lucide-react";
import { Fragment } from "react";
import { Link } from "react-router";

import { api } from "../../api/client";
import { useAction } from "../../api/queries";
import { links } from "../../shell/links";
import { Button, LinkButton } from "../../ui/Button";
import { Callout } from "../../ui/Callout";
import { counted, shortId } from "../../ui/format";
import { ErrorNote } from "../../ui/states";
import { Time } from "../../ui/time";
import type { Controls } from "../controls";
import { named } from "../named";
import type { Obstacle, Run } from "../reads";
import { BudgetNotice } from "./BudgetNotice";
import { merged } from "./merging";
import { Message, StepName, type About } from "./parts";
import { SendButton } from "./SendButton";

/** What needs a person comes first. The others are told only once nothing else is running. */
const URGENT = ["ownerless", "budget", "plan", "plugin"];
const PATIENT = ["queued", "wakeup", "event", "tickets", "time"];

export function Waits({ run, obstacles, controls }: { run: Run; obstacles: Obstacle[]; controls: Controls }) {
  const kinds = run.status === "running" ? URGENT : [...URGENT, ...PATIENT];
  const told = kinds.flatMap((kind) => obstacles.filter((each) => each.kind === kind));
  return merged(told, keyOf).map((obstacle) => <Wait key={keyOf(obstacle)} {...{ run, obstacle, controls }} />);
}

function keyOf({ kind, awaited, match, runId, step }: Obstacle): string {
  return JSON.stringify([kind, awaited, match, runId, kind === "time" && step?.split("[")[0]]);
}

function Wait({ run, obstacle, controls }: About & { run: Run }) {
  const { awaited, until, others } = obstacle;
  const [first = ""] = awaited;
  const who = <StepName obstacle={obstacle} controls={controls} />;
  switch (obstacle.kind) {
    case "ownerless":
      return <Ownerless run={run} />;
    case "budget":
      return <BudgetNotice {...{ run, obstacle, controls }} />;
    case "queued":
      return (
        <Callout icon={ListOrdered} title="The run is queued">
          Its template limits how many runs go at a time. It starts by itself after{" "}
          <Links ids={awaited} to={(id) => links.run(id)} text={(id) => `run ${shortId(id)}`} />
          {others > 0 && `, and ${counted(others, "run")} queued before it`}. To start it sooner, cancel what is ahead.
        </Callout>
      );
    case "time":
      return (
        <Callout
          icon={Clock}
          title={
            <>
              {who} waits until {until && new Date(until).toLocaleString()}
            </>
          }
        >
          There is nothing to do. It goes on by itself {until && <Time at={until} />}.
        </Callout>
      );
    case "event":
      return (
        <Callout
          icon={Radio}
          title={
            <>
              {who} waits for the event {first}
            </>
          }
          actions={<SendButton obstacle={obstacle} />}
        >
          It goes on when one is published
          {Object.keys(obstacle.match ?? {}).length > 0 && (
            <>
              {" "}
              that matches <code>{JSON.stringify(obstacle.match)}</code>
            </>
          )}
          .
        </Callout>
      );
    case "wakeup":
      return (
        <Callout icon={Radio} title={<>{who} waits to be woken</>} actions={<SendButton obstacle={obstacle} />}>
          <Message text={obstacle.message} label="What it waits for" />
          It goes on when {named(awaited)} has been sent to the run
          {until && (
            <>
              , or else <Time at={until} />
            </>
          )}
          .
        </Callout>
      );
    case "tickets":
      return (
        <Callout
          icon={Ticket}
          title={
            <>
              {who} waits for {awaited.length === 1 ? "a ticket" : "tickets"} to end
            </>
          }
        >
          It goes on by itself after <Links ids={awaited} to={links.ticket} />. You can end a ticket on its screen.
        </Callout>
      );
    case "plan": {
      const review = (
        <LinkButton variant="primary" isSmall to={links.plan(first)}>
          Review the plan
        </LinkButton>
      );
      return (
        <Callout tone="warn" icon={ListChecks} title={`Plan ${first} waits for a decision`} actions={review}>
          {counted(others + 1, "task")} can start only once you approve or decline.
        </Callout>
      );
    }
    default:
      return (
        <Callout tone="warn" icon={Puzzle} title={<>{who} needs a plugin</>}>
          No plugin gives the body <code>{first}</code>. List its plugin under <code>plugins</code> in stepwell.yaml and
          restart the server. The run then goes on by itself.
        </Callout>
      );
  }
}

function Links({
  ids,
  to,
  text = String,
}: {
  ids: string[];
  to: (id: string) => string;
  text?: (id: string) => string;
}) {
  return ids.map((id, index) => (
    <Fragment key={id}>
      {index > 0 && ", "}
      <Link to={to(id)}>{text(id)}</Link>
    </Fragment>
  ));
}

function Ownerless({ run }: { run: Run }) {
  const resume = useAction(() => api.POST("/api/v1/runs/{run}/resume", { params: { path: { run: run.id } } }));
  const button = (
    <Button variant="primary" isSmall isBusy={resume.isPending} onClick={() => resume.mutate()}>
      Resume
    </Button>
  );
  return (
    <Callout tone="warn" icon={Unplug} title="No process drives this run" actions={button}>
      <p>Its process stopped. What had finished is kept, and the server can take it over from there.</p>
      <ErrorNote error={resume.error} />
    </Callout>
  );
}
