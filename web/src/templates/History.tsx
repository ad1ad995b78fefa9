import { useQuery } from "@tanstack/react-query";
import { Activity } from "lucide-react";

import { answerOf, api } from "../api/client";
import { POLL_MS } from "../api/queries";
import { RunsTable } from "../runs/RunsTable";
import { links } from "../shell/links";
import { LinkButton } from "../ui/Button";
import { Card } from "../ui/Card";
import { useChoices } from "../ui/choices";
import { Empty, Loaded } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { FiringLog, OutcomeChoice } from "./FiringLog";

const LATEST_RUNS = 10;

export function History({ id }: { id: string }) {
  const [query, choose] = useChoices();
  const tab = query.get("tab") === "firings" ? "firings" : "runs";
  return (
    <Card isFlush>
      <Tabs
        label="History"
        tabs={[
          { id: "runs", label: "Latest runs" },
          { id: "firings", label: "Firing log" },
        ]}
        chosen={tab}
        onChoose={(chosen) => choose({ tab: chosen })}
        actions={
          tab === "runs" ? (
            <LinkButton variant="quiet" isSmall to={links.runs({ template: id })}>
              All its runs
            </LinkButton>
          ) : (
            <OutcomeChoice />
          )
        }
      >
        {tab === "runs" ? <LatestRuns template={id} /> : <FiringLog template={id} />}
      </Tabs>
    </Card>
  );
}

function LatestRuns({ template }: { template: string }) {
  const query = { template, limit: LATEST_RUNS, withPayloads: false };
  const latest = useQuery({
    queryKey: ["runs", query],
    queryFn: ({ signal }) => answerOf(api.GET("/api/v1/runs", { params: { query }, signal })),
    refetchInterval: POLL_MS,
  });
  return (
    <Loaded query={latest}>
      {({ items }) =>
        items.length > 0 ? (
          <RunsTable runs={items} />
        ) : (
          <Empty icon={Activity} title="No runs yet">
            <p>One that another template calls is shown within its caller's run.</p>
          </Empty>
        )
      }
    </Loaded>
  );
}
