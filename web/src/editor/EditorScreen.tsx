import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useSearchParams } from "react-router";

import { answerOf, api } from "../api/client";
import { workspace as named } from "../api/workspace";
import { links } from "../shell/links";
import { Screen } from "../ui/Screen";
import { Loaded } from "../ui/states";
import { Editor } from "./Editor";
import { NewTemplate, STARTS } from "./NewTemplate";
import { draftKey, loadDraft, NOT_STORED, type Draft } from "./saving/drafts";
import { storedQuery } from "./saving/stored";
import { undressed } from "./yaml/dress";

export default function EditorScreen() {
  const [query] = useSearchParams();
  // Drafts go by the workspace's name, which the address need not have.
  const workspaces = useQuery({ queryKey: ["workspaces"], queryFn: () => answerOf(api.GET("/api/v1/workspaces")) });
  const workspace = named ?? workspaces.data?.items[0]?.name;
  const id = query.get("template") ?? query.get("new");
  if (workspace === undefined) return <Waiting query={workspaces} />;
  if (!id) return <NewTemplate workspace={workspace} />;
  const start = query.get("start") === "empty" ? STARTS.empty : STARTS.example;
  return <Opened key={id} workspace={workspace} id={id} start={query.has("template") ? null : start} />;
}

/** With a `start`, the template is new. Its first save changes the address, and the editor stays as it is. */
function Opened({ workspace, id, start }: { workspace: string; id: string; start: string | null }) {
  const [began, setBegan] = useState<Draft | null>(
    () =>
      loadDraft(draftKey(workspace, id, start !== null)) ?? (start === null ? null : { base: NOT_STORED, text: start }),
  );
  const stored = useQuery({ ...storedQuery(id), enabled: began === null });
  if (began) return <Editor workspace={workspace} id={id} began={began} />;
  if (stored.data) setBegan({ base: stored.data, text: undressed(stored.data.source) });
  return <Waiting query={stored} />;
}

function Waiting({ query }: { query: { data: unknown; error: Error | null; refetch: () => unknown } }) {
  return (
    <Screen title="Editor" trail={[{ label: "Templates", to: links.templates() }]}>
      <Loaded query={query}>{() => null}</Loaded>
    </Screen>
  );
}
