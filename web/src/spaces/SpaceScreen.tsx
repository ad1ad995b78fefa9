import { useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { Navigate, useParams } from "react-router";

import { answerOf, api, type Schemas } from "../api/client";
import { POLL_MS, queries, usePages } from "../api/queries";
import { links } from "../shell/links";
import { Button } from "../ui/Button";
import { Card, Facts } from "../ui/Card";
import { CopyButton } from "../ui/CopyButton";
import { LookBadge } from "../ui/LookBadge";
import { Screen } from "../ui/Screen";
import { Loaded } from "../ui/states";
import { Time } from "../ui/time";
import { toast } from "../ui/toast";
import { Conversation } from "./Conversation";
import { headName, modeLooks, repoName, spaceLooks } from "./looks";
import { RelatedRuns } from "./RelatedRuns";
import { RemovalDialog } from "./RemovalDialog";
import styles from "./Spaces.module.css";

export default function SpaceScreen() {
  const { space: name = "" } = useParams();
  const [deleted, setDeleted] = useState<string>();
  return deleted === name ? (
    <Navigate to={links.spaces()} replace />
  ) : (
    <Space key={name} name={name} onDeleted={setDeleted} />
  );
}

function Space({ name, onDeleted }: { name: string; onDeleted: (name: string) => void }) {
  const [isDeleting, setIsDeleting] = useState(false);
  const query = useQuery({
    queryKey: ["space", name],
    queryFn: ({ signal }) => answerOf(api.GET("/api/v1/spaces/{space}", { params: { path: { space: name } }, signal })),
    refetchInterval: POLL_MS,
  });
  const space = query.data;
  // Otherwise `last` would become another space under the Delete button.
  if (space && space.id !== name) return <Navigate to={links.space(space.id)} replace />;
  const remove = async (force: boolean) => {
    await api.DELETE("/api/v1/spaces/{space}", { params: { path: { space: name }, query: { force } } });
    queries.removeQueries({ queryKey: ["space", name] });
    toast("The space is deleted.");
    onDeleted(name);
  };
  const badges = space && (
    <>
      <LookBadge look={spaceLooks[space.status]} />
      <LookBadge look={modeLooks[space.mode]} />
    </>
  );
  const actions = space && (
    <Button variant="danger" icon={Trash2} onClick={() => setIsDeleting(true)}>
      Delete
    </Button>
  );
  return (
    <Screen
      title={space?.title || name}
      trail={[{ label: "Spaces", to: links.spaces() }]}
      badges={badges}
      actions={actions}
    >
      <Loaded query={query}>
        {(each) => (
          <div className={styles.sides}>
            <Conversation space={each} />
            <Details space={each} />
          </div>
        )}
      </Loaded>
      {isDeleting && (
        <RemovalDialog
          title="Delete this space?"
          verb="Delete"
          remove={remove}
          loss="Use force: lose all unsaved work, and take the space from any run that uses it"
          onClose={() => setIsDeleting(false)}
        >
          <p>
            Its conversation and its worktrees are deleted, with the files that git ignores. A branch with commits on it
            stays.
          </p>
        </RemovalDialog>
      )}
    </Screen>
  );
}

function Details({ space }: { space: Schemas["Space"] }) {
  const runs = usePages(["space", space.id, "runs"], (cursor, signal) =>
    api.GET("/api/v1/spaces/{space}/runs", {
      params: { path: { space: space.id }, query: { cursor, limit: 10 } },
      signal,
    }),
  );
  return (
    <div className="stack">
      <Card>
        <Facts
          facts={{
            Id: <code>{space.id}</code>,
            Opened: <Time at={space.createdAt} />,
            Host: space.host,
            Slack: space.slackChannel,
          }}
        />
        {space.status !== "freed" && space.checkouts.length !== 1 && <Path path={space.folder} />}
      </Card>
      <Card title="Checkouts">
        {space.checkouts.length === 0 && (
          <p className="soft">
            {space.status === "freed" ? "A cleanup has freed its worktrees." : "It has no repository."}
          </p>
        )}
        {space.checkouts.map((checkout) => (
          <div key={checkout.path} className={styles.checkout}>
            <Facts
              facts={{
                Repository: repoName(checkout),
                Branch: <code>{headName(checkout)}</code>,
                "Started from": <code>{checkout.startCommit.slice(0, 8)}</code>,
              }}
            />
            <Path path={checkout.path} />
          </div>
        ))}
      </Card>
      <RelatedRuns title="Runs" pages={runs} />
    </div>
  );
}

function Path({ path }: { path: string }) {
  return (
    <p className={styles.path}>
      <code>{path}</code>
      <CopyButton what="the folder's path" text={path} />
    </p>
  );
}
