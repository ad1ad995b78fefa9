import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { answerOf, api, type Schemas } from "../api/client";
import { useAction } from "../api/queries";
import { ActionDialog } from "../ui/ActionDialog";
import { Field } from "../ui/Field";
import { Loaded } from "../ui/states";
import { toast } from "../ui/toast";
import styles from "./Deciding.module.css";

const COMMAND_LINE_HINT = /^# Edit this, then: .*\n/;

interface Props {
  plan: Schemas["Plan"];
  onRevised: (revision: number) => void;
  onClose: () => void;
}

/** The text names its revision, so the server refuses it if someone else has revised the plan meanwhile. */
export function EditDialog({ plan: { id, revision, runId }, onRevised, onClose }: Props) {
  const path = { plan: id };
  const exported = useQuery({
    queryKey: ["plan source", id, revision],
    queryFn: () => answerOf(api.GET("/api/v1/plans/{plan}/export", { params: { path, query: { revision } } })),
  });
  const [edited, setEdited] = useState<string>();
  const source = edited ?? exported.data?.source.replace(COMMAND_LINE_HINT, "") ?? "";
  const revise = useAction(
    () => answerOf(api.POST("/api/v1/plans/{plan}/revise", { params: { path }, body: { source } })),
    (revised) => {
      toast(revised.revision === revision ? "Nothing was changed." : `Saved as revision ${revised.revision}.`);
      onClose();
      onRevised(revised.revision);
    },
  );
  const hint = `A new revision needs approval afresh${runId === null ? "" : ", and cancels this one's run"}.`;
  return (
    <ActionDialog title={`Edit ${id}`} verb="Save as a new revision" action={revise} onClose={onClose} isWide>
      <Loaded query={exported}>
        {() => (
          <Field label="The plan as YAML" hint={hint}>
            <textarea
              autoFocus
              spellCheck={false}
              className={styles.source}
              value={source}
              onChange={(event) => setEdited(event.target.value)}
            />
          </Field>
        )}
      </Loaded>
    </ActionDialog>
  );
}
