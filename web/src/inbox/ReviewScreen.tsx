import { useQuery } from "@tanstack/react-query";
import { Archive, Send } from "lucide-react";
import { useState } from "react";
import { Link, useParams } from "react-router";

import { api, type Schemas } from "../api/client";
import { POLL_MS, useAction } from "../api/queries";
import { links } from "../shell/links";
import { ActionDialog } from "../ui/ActionDialog";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Card, Facts } from "../ui/Card";
import { CopyButton } from "../ui/CopyButton";
import { shortId } from "../ui/format";
import { LookBadge } from "../ui/LookBadge";
import { Markdown, OutsideLink } from "../ui/Markdown";
import { Screen } from "../ui/Screen";
import { ErrorNote, Loaded } from "../ui/states";
import { Time } from "../ui/time";
import styles from "./Deciding.module.css";
import { Findings } from "./Findings";
import { reviewLook, verdictLooks } from "./looks";
import { reviewQuery } from "./reading";

export default function ReviewScreen() {
  const { review: name = "" } = useParams();
  const query = useQuery({ ...reviewQuery(name), refetchInterval: POLL_MS });
  return (
    <Screen
      title="Review"
      trail={[{ label: "Inbox", to: links.inbox() }]}
      badges={query.data && <LookBadge look={reviewLook(query.data)} />}
      layout="narrow"
    >
      <Loaded query={query}>{(review) => <Review key={review.runId} review={review} />}</Loaded>
    </Screen>
  );
}

function Review({ review }: { review: Schemas["Review"] }) {
  const [isSource, setIsSource] = useState(false);
  const target = review.repo === null ? null : `${review.repo}#${review.number ?? ""}`;
  const reportActions = (
    <>
      <Button variant="quiet" isSmall aria-pressed={isSource} onClick={() => setIsSource(!isSource)}>
        Source
      </Button>
      <CopyButton what="the report" text={review.report} />
    </>
  );
  return (
    <>
      {review.url !== null && (
        <Callout tone="good" role="status" title={`Published on ${target ?? ""}`}>
          <OutsideLink href={review.url}>Open the comment</OutsideLink>
        </Callout>
      )}
      {review.dismissedAt !== null && (
        <Callout role="status" icon={Archive}>
          Dismissed <Time at={review.dismissedAt} />. Nothing was posted{target && ", and you can still publish it"}.
        </Callout>
      )}
      <Card>
        <p className={styles.goal}>{review.title}</p>
        <Facts
          facts={{
            Verdict: <LookBadge look={verdictLooks[review.verdict]} />,
            "Pull request": target ?? "None, so it cannot be published",
            Made: <Time at={review.createdAt} />,
            Run: <Link to={links.run(review.runId)}>{shortId(review.runId)}</Link>,
          }}
        />
      </Card>
      <Findings findings={review.findings} />
      <Card
        title={target === null || review.url !== null ? "Report" : `What will be posted on ${target}`}
        actions={reportActions}
      >
        {isSource ? <pre>{review.report}</pre> : <Markdown text={review.report} />}
      </Card>
      {target !== null && review.url === null && <Decisions review={review} target={target} />}
    </>
  );
}

function Decisions({ review, target }: { review: Schemas["Review"]; target: string }) {
  const [isConfirming, setIsConfirming] = useState(false);
  const params = { path: { run: review.runId } };
  const dismiss = useAction(() => api.POST("/api/v1/reviews/{run}/dismiss", { params }), scrollToOutcome);
  const publish = useAction(() => api.POST("/api/v1/reviews/{run}/publish", { params }), scrollToOutcome);
  const close = () => {
    setIsConfirming(false);
    publish.reset();
  };
  return (
    <div role="group" aria-label="Decide" className={styles.decisions}>
      <Button variant="primary" icon={Send} onClick={() => setIsConfirming(true)}>
        Publish
      </Button>
      {review.dismissedAt === null && (
        <Button icon={Archive} isBusy={dismiss.isPending} onClick={() => dismiss.mutate()}>
          Dismiss
        </Button>
      )}
      <ErrorNote error={dismiss.error} />
      {isConfirming && (
        <ActionDialog title={`Publish on ${target}?`} verb="Publish" action={publish} onClose={close}>
          <p>
            The report is posted as a comment, under the account of the server's GitHub token. Everyone who can see the
            pull request can read it.
          </p>
          <p className="soft">
            It neither approves nor blocks the pull request. Mentions in it notify nobody, and a very long report is
            split over several comments.
          </p>
        </ActionDialog>
      )}
    </div>
  );
}

function scrollToOutcome(): void {
  window.scrollTo({ top: 0 });
}
