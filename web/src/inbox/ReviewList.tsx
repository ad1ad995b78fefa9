import { GitPullRequest } from "lucide-react";

import { api, type Schemas } from "../api/client";
import { usePages } from "../api/queries";
import { links } from "../shell/links";
import { LinkButton } from "../ui/Button";
import { Card } from "../ui/Card";
import { LookBadge } from "../ui/LookBadge";
import { Empty, Loaded, LoadMore } from "../ui/states";
import { RowLink, Table, type Column } from "../ui/Table";
import { Time } from "../ui/time";
import { reviewLook, verdictLooks } from "./looks";

const columns: Column<Schemas["Review"]>[] = [
  {
    name: "Review",
    kind: "main",
    cell: (review) => <RowLink to={links.review(review.runId)}>{review.title || "Untitled"}</RowLink>,
  },
  {
    name: "Pull request",
    isMinor: true,
    cell: ({ repo, number }) => (repo === null ? "–" : `${repo}#${number ?? ""}`),
  },
  { name: "Verdict", isMinor: true, cell: (review) => verdictLooks[review.verdict].label },
  { name: "Status", cell: (review) => <LookBadge look={reviewLook(review)} /> },
  { name: "Made", isMinor: true, cell: (review) => <Time at={review.createdAt} /> },
];

export function ReviewList() {
  const pages = usePages(["reviews"], (cursor, signal) =>
    api.GET("/api/v1/reviews", { params: { query: { cursor } }, signal }),
  );
  return (
    <Loaded query={pages}>
      {(reviews) =>
        reviews.length === 0 ? (
          <Empty icon={GitPullRequest} title="No reviews yet">
            <p>Agents read a branch or a pull request. Nothing is posted until you publish it.</p>
            <LinkButton to={links.launch("pr_review")}>Launch a review</LinkButton>
          </Empty>
        ) : (
          <Card isFlush>
            <Table label="Reviews" columns={columns} rows={reviews} keyOf={(review) => review.runId} />
            <LoadMore pages={pages} />
          </Card>
        )
      }
    </Loaded>
  );
}
