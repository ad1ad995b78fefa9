import type { UseInfiniteQueryResult } from "@tanstack/react-query";

import type { Schemas } from "../api/client";
import { links } from "../shell/links";
import { StatusBadge } from "../ui/Badge";
import { Card } from "../ui/Card";
import { shortId } from "../ui/format";
import { ErrorNote, LoadMore } from "../ui/states";
import { RowLink, Table, type Column } from "../ui/Table";
import { Time } from "../ui/time";

const columns: Column<Schemas["RelatedRun"]>[] = [
  {
    name: "Run",
    kind: "main",
    cell: (run) => (
      <>
        <RowLink to={links.run(run.id)}>{run.templateId}</RowLink> <code className="soft">{shortId(run.id)}</code>
      </>
    ),
  },
  { name: "Status", cell: (run) => <StatusBadge status={run.status} /> },
  { name: "Started", isMinor: true, cell: (run) => <Time at={run.startedAt} /> },
];

/** Shows nothing while there are none. */
export function RelatedRuns({
  title,
  pages,
}: {
  title: string;
  pages: UseInfiniteQueryResult<Schemas["RelatedRun"][]>;
}) {
  return (
    <>
      <ErrorNote error={pages.error} />
      {pages.data && pages.data.length > 0 && (
        <Card title={title} isFlush>
          <Table label={title} columns={columns} rows={pages.data} keyOf={(run) => run.id} />
          <LoadMore pages={pages} />
        </Card>
      )}
    </>
  );
}
