import { RotateCw, Zap } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";

import { answerOf, api, type Schemas } from "../api/client";
import { useAction, usePages } from "../api/queries";
import { TriggerName } from "../runs/RunsTable";
import { links } from "../shell/links";
import { ActionDialog } from "../ui/ActionDialog";
import { Badge, type Tone } from "../ui/Badge";
import { Button } from "../ui/Button";
import { useChoices } from "../ui/choices";
import { shortId } from "../ui/format";
import { Empty, Loaded, LoadMore } from "../ui/states";
import { Table, type Column } from "../ui/Table";
import { Time } from "../ui/time";
import { toast } from "../ui/toast";

type Firing = Schemas["Firing"];
type Outcome = Schemas["Outcome"];

const looks: Record<Outcome, { label: string; tone: Tone }> = {
  started: { label: "Started", tone: "good" },
  filtered: { label: "Filtered", tone: "plain" },
  duplicate: { label: "Duplicate", tone: "plain" },
  "template disabled": { label: "Template disabled", tone: "warn" },
  "limit reached": { label: "Limit reached", tone: "warn" },
  missed: { label: "Missed", tone: "warn" },
  "bad signature": { label: "Bad signature", tone: "bad" },
  "bad input": { label: "Bad input", tone: "bad" },
  "chain too deep": { label: "Chain too deep", tone: "bad" },
};
const OUTCOMES = Object.keys(looks) as Outcome[];

function useOutcome() {
  const [query, choose] = useChoices();
  return [OUTCOMES.find((each) => each === query.get("outcome")), choose] as const;
}

export function OutcomeChoice() {
  const [outcome, choose] = useOutcome();
  return (
    <select aria-label="Outcome" value={outcome ?? ""} onChange={(event) => choose({ outcome: event.target.value })}>
      <option value="">All outcomes</option>
      {OUTCOMES.map((each) => (
        <option key={each} value={each}>
          {looks[each].label}
        </option>
      ))}
    </select>
  );
}

export function FiringLog({ template }: { template: string }) {
  const [outcome] = useOutcome();
  const [replaying, setReplaying] = useState<number | null>(null);
  const pages = usePages(["firings", template, outcome], (cursor, signal) =>
    api.GET("/api/v1/firings", { params: { query: { template, outcome, cursor } }, signal }),
  );
  const columns: Column<Firing>[] = [
    { name: "Firing", isMinor: true, cell: ({ id }) => <span className="soft figure">{id}</span> },
    { name: "Outcome", cell: (each) => <Badge tone={looks[each.outcome].tone}>{looks[each.outcome].label}</Badge> },
    { name: "Trigger", isMinor: true, cell: ({ eventType }) => <TriggerName eventType={eventType} /> },
    { name: "Detail", kind: "main", cell: ({ detail }) => <p className="soft small wrapped">{detail}</p> },
    {
      name: "Run",
      cell: ({ runId }) =>
        runId && (
          <Link to={links.run(runId)} className="mono">
            {shortId(runId)}
          </Link>
        ),
    },
    { name: "Fired", cell: ({ firedAt }) => <Time at={firedAt} /> },
    {
      name: "Action",
      cell: ({ id, replayable }) =>
        replayable && (
          <Button isSmall icon={RotateCw} aria-label={`Replay firing ${id}`} onClick={() => setReplaying(id)}>
            Replay
          </Button>
        ),
    },
  ];
  return (
    <>
      <Loaded query={pages}>
        {(firings) =>
          firings.length > 0 ? (
            <Table label="Firings" columns={columns} rows={firings} keyOf={(firing) => firing.id} />
          ) : (
            <Empty icon={Zap} title={outcome ? "No firing had that outcome" : "No trigger has fired"}>
              <p>Each firing is kept here for 35 days, with what came of it.</p>
            </Empty>
          )
        }
      </Loaded>
      <LoadMore pages={pages} />
      {replaying !== null && <ReplayDialog firing={replaying} onClose={() => setReplaying(null)} />}
    </>
  );
}

function ReplayDialog({ firing, onClose }: { firing: number; onClose: () => void }) {
  const replay = useAction(
    () => answerOf(api.POST("/api/v1/firings/{firing}/replay", { params: { path: { firing } } })),
    ({ outcome, runId, detail }) => {
      if (outcome === "started" && runId) toast(`Started run ${shortId(runId)}.`);
      else toast(`No run started: ${detail ?? outcome}`, "bad");
      onClose();
    },
  );
  return (
    <ActionDialog title={`Replay firing ${firing}?`} verb="Replay" action={replay} onClose={onClose}>
      <p>The same delivery fires again, on the template as it is now, even if it has already started a run.</p>
    </ActionDialog>
  );
}
