import { useQuery } from "@tanstack/react-query";
import { Navigate, useParams, useSearchParams } from "react-router";

import { POLL_MS } from "../api/queries";
import { links } from "../shell/links";
import { LookBadge } from "../ui/LookBadge";
import { Screen } from "../ui/Screen";
import { Loaded } from "../ui/states";
import { planLooks } from "./looks";
import { PlanView } from "./PlanView";
import { planQuery } from "./reading";

/** The address names a revision, so the text never changes under its reader, and a decision is about what was read. */
export default function PlanScreen() {
  const { plan: name = "" } = useParams();
  const [query, setQuery] = useSearchParams();
  const revision = Number(query.get("revision")) || undefined;
  const newest = useQuery({ ...planQuery(name), refetchInterval: POLL_MS, gcTime: 0 });
  const read = useQuery({ ...planQuery(name, revision), refetchInterval: POLL_MS, gcTime: 0 });
  const plan = read.data;
  if (plan && revision === undefined) return <Navigate to={`?revision=${plan.revision}`} replace />;
  const last = Math.max(newest.data?.revision ?? 1, (plan?.revision ?? 1) + (plan?.status === "replaced" ? 1 : 0));
  const show = (next: number) => setQuery({ revision: String(next) }, { replace: true });
  const choice = plan && last > 1 && (
    <select aria-label="Revision" value={plan.revision} onChange={(event) => show(Number(event.target.value))}>
      {Array.from({ length: last }, (_, index) => last - index).map((each) => (
        <option key={each} value={each}>
          Revision {each}
          {each === last && " (newest)"}
        </option>
      ))}
    </select>
  );
  return (
    <Screen
      title={`Plan ${plan?.id ?? name}`}
      trail={[{ label: "Inbox", to: links.inbox() }]}
      badges={plan && <LookBadge look={planLooks[plan.status]} />}
      actions={choice}
      layout="narrow"
    >
      <Loaded query={read}>
        {(each) => <PlanView key={`${each.id}/${each.revision}`} plan={each} newest={last} onShow={show} />}
      </Loaded>
    </Screen>
  );
}
