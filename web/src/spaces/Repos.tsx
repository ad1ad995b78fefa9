import { BookMarked, Plus, Trash2 } from "lucide-react";
import { useState } from "react";

import { answerOf, api, type Schemas } from "../api/client";
import { useAction, usePages } from "../api/queries";
import { ActionDialog } from "../ui/ActionDialog";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Card } from "../ui/Card";
import { Field } from "../ui/Field";
import { Empty, Loaded, LoadMore } from "../ui/states";
import { Table, type Column } from "../ui/Table";
import { toast } from "../ui/toast";
import { RemovalDialog } from "./RemovalDialog";
import styles from "./Spaces.module.css";

type Repo = Schemas["Repo"];

const columns: Column<Repo>[] = [
  {
    name: "Name",
    cell: (repo) => (
      <>
        {repo.name} {repo.isClone && <Badge>Clone</Badge>}
      </>
    ),
  },
  { name: "Folder", kind: "main", cell: ({ path }) => <code title={path}>{path}</code> },
  {
    name: "Origin",
    isMinor: true,
    cell: (repo) => <div className={styles.short}>{repo.fullName ?? repo.origin ?? "–"}</div>,
  },
];

export function Repos() {
  const [isAdding, setIsAdding] = useState(false);
  const [doomed, setDoomed] = useState<Repo>();
  const pages = usePages(["repos"], (cursor, signal) =>
    api.GET("/api/v1/repos", { params: { query: { cursor } }, signal }),
  );
  const removal: Column<Repo> = {
    name: "Remove",
    kind: "figure",
    cell: (repo) => (
      <Button
        variant="quiet"
        isSmall
        icon={Trash2}
        aria-label={`Remove ${repo.name}`}
        onClick={() => setDoomed(repo)}
      />
    ),
  };
  const add = (
    <Button isSmall icon={Plus} onClick={() => setIsAdding(true)}>
      Add a repository
    </Button>
  );
  return (
    <Card title="Repositories" actions={add} isFlush>
      <Loaded query={pages}>
        {(repos) =>
          repos.length === 0 ? (
            <Empty icon={BookMarked} title="None is registered">
              <p>Register a repository, and templates can check it out by name.</p>
            </Empty>
          ) : (
            <Table label="Repositories" columns={[...columns, removal]} rows={repos} keyOf={(repo) => repo.id} />
          )
        }
      </Loaded>
      <LoadMore pages={pages} />
      {isAdding && <AddDialog onClose={() => setIsAdding(false)} />}
      {doomed && (
        <RemovalDialog
          title={`Remove ${doomed.name}?`}
          verb="Remove"
          remove={(force) =>
            api.DELETE("/api/v1/repos/{repo}", { params: { path: { repo: doomed.id }, query: { force } } })
          }
          loss={doomed.isClone ? "Use force, and lose any work that was not pushed" : undefined}
          onClose={() => setDoomed(undefined)}
        >
          <p>
            {doomed.isClone
              ? "Stepwell made this clone, so its folder is deleted."
              : "Stepwell forgets its name. Its folder stays as it is."}
          </p>
        </RemovalDialog>
      )}
    </Card>
  );
}

function AddDialog({ onClose }: { onClose: () => void }) {
  const [path, setPath] = useState("");
  const [name, setName] = useState("");
  const add = useAction(
    () => answerOf(api.POST("/api/v1/repos", { body: { path: path.trim(), name: name.trim() || null } })),
    (repo) => {
      toast(`Registered as ${repo.name}.`);
      onClose();
    },
  );
  const hint = (
    <>
      On the server's machine, absolute or relative to the workspace. To clone a URL, use{" "}
      <code>stepwell repos add URL</code>.
    </>
  );
  return (
    <ActionDialog title="Add a repository" verb="Add" action={add} onClose={onClose}>
      <Field label="Folder" hint={hint}>
        <input required value={path} onChange={({ target }) => setPath(target.value)} />
      </Field>
      <Field label="Name" note="optional">
        <input placeholder="That of the folder" value={name} onChange={({ target }) => setName(target.value)} />
      </Field>
    </ActionDialog>
  );
}
