import { useQuery } from "@tanstack/react-query";
import { Ban, GitPullRequest, ListChecks } from "lucide-react";

import type { Schemas } from "../api/client";
import { links } from "../shell/links";
import { LinkButton } from "../ui/Button";
import { counted, dollars } from "../ui/format";
import { Time } from "../ui/time";
import { Entry, EntryFoot } from "./Entry";
import styles from "./InboxScreen.module.css";
import { planLooks, reviewLook, verdictLooks } from "./looks";
import { Outcome } from "./Outcome";
import { planQuery, reviewQuery } from "./reading";

interface Standing {
  since: string;
  isGone: boolean;
}

export function PlanEntry({ plan, since, isGone }: Standing & { plan: Schemas["WaitingPlan"] }) {
  const to = links.plan(plan.id);
  const title = (
    <>
      Plan {plan.id} <span className="soft">revision {plan.revision}</span>
    </>
  );
  const about = (
    <>
      Proposed <Time at={since} /> · {plan.budgetUsd === null ? "No budget" : `Budget ${dollars(plan.budgetUsd)}`}
    </>
  );
  return (
    <Entry label={`Plan ${plan.id}`} icon={ListChecks} title={title} about={about} isOver={isGone}>
      <p className={styles.summary}>{plan.goal}</p>
      <EntryFoot>
        {isGone ? (
          <PlanOutcome plan={plan} />
        ) : (
          <>
            <LinkButton to={to}>Read the plan</LinkButton>
            <span className="soft clipped">
              {plan.status === "invalid"
                ? "Needs mending"
                : `${plan.unapprovedCount} of ${counted(plan.taskCount, "task")} to decide`}
            </span>
          </>
        )}
      </EntryFoot>
    </Entry>
  );
}

function PlanOutcome({ plan }: { plan: Schemas["WaitingPlan"] }) {
  const { data, error, isFetchedAfterMount } = useQuery(planQuery(plan.id, plan.revision));
  if (!isFetchedAfterMount) return null;
  if (!data) return <Unknown error={error} />;
  const { label, ...look } = planLooks[data.status];
  if (data.status === "replaced") return <Outcome {...look} title="Replaced by a new revision" />;
  const deciders = new Set([data, ...data.tasks].flatMap((each) => each.decision?.by ?? []));
  return <Outcome {...look} title={label}>{`Decided by ${[...deciders].join(", ")}.`}</Outcome>;
}

export function ReviewEntry({ review, since, isGone }: Standing & { review: Schemas["WaitingReview"] }) {
  const about = (
    <>
      Reviewed <Time at={since} /> · {verdictLooks[review.verdict].label}
    </>
  );
  const title = `Review of ${review.repo}#${review.number}`;
  return (
    <Entry label={title} icon={GitPullRequest} title={title} about={about} isOver={isGone}>
      <p className={styles.summary}>{review.title}</p>
      <EntryFoot>
        {isGone ? (
          <ReviewOutcome runId={review.runId} />
        ) : (
          <>
            <LinkButton to={links.review(review.runId)}>Read the review</LinkButton>
            <span className="soft clipped">{counted(review.findingCount, "finding")}</span>
          </>
        )}
      </EntryFoot>
    </Entry>
  );
}

function ReviewOutcome({ runId }: { runId: string }) {
  const { data, error, isFetchedAfterMount } = useQuery(reviewQuery(runId));
  if (!isFetchedAfterMount) return null;
  if (!data) return <Unknown error={error} />;
  const { label, ...look } = reviewLook(data);
  return <Outcome {...look} title={label} />;
}

function Unknown({ error }: { error: Error | null }) {
  return (
    <Outcome icon={Ban} title="No longer waits">
      {error?.message}
    </Outcome>
  );
}
