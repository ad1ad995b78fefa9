import { useState } from "react";

import { api } from "../api/client";
import { useAction } from "../api/queries";
import { ActionDialog } from "../ui/ActionDialog";
import type { Run } from "./reads";

export function CancelDialog({ run, isStopping, onClose }: { run: Run; isStopping: boolean; onClose: () => void }) {
  // What is being confirmed must not change under the pointer.
  const [force] = useState(isStopping);
  const cancel = useAction(
    () => api.POST("/api/v1/runs/{run}/cancel", { params: { path: { run: run.id } }, body: { force } }),
    onClose,
  );
  return (
    <ActionDialog
      title={force ? "Force this run to stop?" : "Cancel this run?"}
      closeLabel={force ? "Let it finish" : "Let it go on"}
      onClose={onClose}
      verb={force ? "Force it to stop" : "Cancel the run"}
      action={cancel}
      isDanger
    >
      <p>
        {force
          ? "This also stops steps that are not idempotent, and the run's finally. They may leave their work half done."
          : "Its steps are stopped, except any that is not idempotent, which may finish. What has finished is kept, and you can retry the run later."}
      </p>
      {run.parentRunId !== null && <p>This is a child run, so the step that called it will fail.</p>}
    </ActionDialog>
  );
}
