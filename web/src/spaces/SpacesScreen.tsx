import { FolderGit2 } from "lucide-react";

import { api, type Schemas } from "../api/client";
import { usePages } from "../api/queries";
import { links } from "../shell/links";
import { Card } from "../ui/Card";
import { LookBadge } from "../ui/LookBadge";
import { Screen } from "../ui/Screen";
import { Empty, Loaded, LoadMore } from "../ui/states";
import { RowLink, Table, type Column } from "../ui/Table";
import { Time } from "../ui/time";
import { headName, modeLooks, repoName, spaceLooks } from "./looks";
import { Repos } from "./Repos";
import styles from "./Spaces.module.css";

const columns: Column<Schemas["Space"]>[] = [
  {
    name: "Space",
    kind: "main",
    cell: (space) => <RowLink to={links.space(space.id)}>{space.title || space.id}</RowLink>,
  },
  {
    name: "Checkouts",
    isMinor: true,
    cell: ({ checkouts: [first, ...others] }) => (
      <div className={styles.short}>
        {first ? repoName(first) : "–"}{" "}
        {first && <code className="soft">{others.length > 0 ? `and ${others.length} more` : headName(first)}</code>}
      </div>
    ),
  },
  { name: "Mode", isMinor: true, cell: (space) => <span className="soft">{modeLooks[space.mode].label}</span> },
  { name: "Status", cell: (space) => <LookBadge look={spaceLooks[space.status]} /> },
  { name: "Opened", isMinor: true, cell: (space) => <Time at={space.createdAt} /> },
];

export default function SpacesScreen() {
  // A short page keeps the repositories within reach.
  const pages = usePages(["spaces"], (cursor, signal) =>
    api.GET("/api/v1/spaces", { params: { query: { cursor, limit: cursor ? 50 : 15 } }, signal }),
  );
  return (
    <Screen title="Spaces">
      <Loaded query={pages}>
        {(spaces) => (
          <Card isFlush>
            {spaces.length === 0 ? (
              <Empty icon={FolderGit2} title="No spaces yet">
                <p>
                  A space is a conversation with git worktrees of its own. A run opens one with{" "}
                  <code>messaging.createSpace</code>.
                </p>
              </Empty>
            ) : (
              <Table label="Spaces" columns={columns} rows={spaces} keyOf={(space) => space.id} />
            )}
            <LoadMore pages={pages} />
          </Card>
        )}
      </Loaded>
      <Repos />
    </Screen>
  );
}
