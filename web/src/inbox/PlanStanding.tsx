import { useQuery } from "@tanstack/react-query";

import type { Schemas } from "../api/client";
import { links } from "../shell/links";
import { ticketQuery } from "../tickets/reading";
import { Button, LinkButton } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Card } from "../ui/Card";
import { Folded } from "../ui/Folded";
import { Markdown } from "../ui/Markdown";
import { Loaded } from "../ui/states";
import { Time } from "../ui/time";

interface Props {
  plan: Schemas["Plan"];
  newest: number;
  onShow: (revision: number) => void;
}

/** What a reader must know first, if the plan is not simply on its way. */
export function PlanStanding({ plan: { status, decision, problems, runId }, newest, onShow }: Props) {
  if (status === "replaced") {
    const read = <Button isSmall onClick={() => onShow(newest)}>{`Read revision ${newest}`}</Button>;
    return (
      <Callout tone="warn" role="status" title="This revision has been replaced" actions={read}>
        Only the newest can be approved.
      </Callout>
    );
  }
  if (status === "invalid") {
    return (
      <Callout tone="bad" title="This plan cannot run. Edit it, or reject it">
        <p className="wrapped">{problems.join("\n")}</p>
      </Callout>
    );
  }
  if (status === "stopped") {
    const open = runId && (
      <LinkButton isSmall to={links.run(runId)}>
        Open the run
      </LinkButton>
    );
    return (
      <Callout tone="bad" title="Its run failed or was cancelled" actions={open}>
        Retry the run to go on, or edit the plan.
      </Callout>
    );
  }
  if (status !== "rejected" || !decision) return null;
  const title = (
    <>
      Rejected by {decision.by}, <Time at={decision.at} />
    </>
  );
  return <Callout title={title}>{decision.reason ? <p className="wrapped">{decision.reason}</p> : undefined}</Callout>;
}

/** The synthesis, which the plan's ticket receives. */
export function PlanResult({ ticket }: { ticket: string }) {
  return (
    <Card title="Result">
      <Loaded query={useQuery(ticketQuery(ticket))}>
        {({ result }) => (
          <Folded what="result">
            <Markdown text={typeof result === "string" ? result : JSON.stringify(result)} />
          </Folded>
        )}
      </Loaded>
    </Card>
  );
}
