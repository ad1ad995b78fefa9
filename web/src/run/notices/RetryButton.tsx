import { RotateCw } from "lucide-react";
import { useState } from "react";

import { api } from "../../api/client";
import { useAction } from "../../api/queries";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { ErrorNote } from "../../ui/states";
import { named } from "../named";
import type { Obstacle, Run } from "../reads";

interface Props {
  run: Run;
  obstacles: Obstacle[];
  onRetried: () => void;
}

/** It asks first if that would repeat a step that is not idempotent. */
export function RetryButton({ run, obstacles, onRetried }: Props) {
  const [isAsking, setIsAsking] = useState(false);
  const retry = useAction(() => api.POST("/api/v1/runs/{run}/retry", { params: { path: { run: run.id } } }), onRetried);
  const risky = obstacles
    .filter((each) => !each.isIdempotent && each.kind !== "rejected")
    .map((each) => each.step ?? "");
  const isBusy = retry.isPending || retry.isSuccess;
  const close = () => {
    setIsAsking(false);
    if (retry.isError) retry.reset();
  };
  return (
    <>
      <Button
        variant="primary"
        isSmall
        icon={RotateCw}
        isBusy={isBusy}
        onClick={() => (risky.length ? setIsAsking(true) : retry.mutate())}
      >
        Retry
      </Button>
      {isAsking && !retry.isError && (
        <Dialog
          title="Repeat what is not idempotent?"
          onClose={close}
          onSubmit={() => retry.mutate()}
          actions={
            <Button type="submit" variant="danger" isBusy={isBusy}>
              Retry all the same
            </Button>
          }
        >
          <p className="wrapped">
            <strong>{named(risky)}</strong> had begun, and will run again from the start. What was already done, such as
            a payment or a deployment, will then happen twice.
          </p>
          <p>Check that first, in the step’s log and in whatever it acts on.</p>
        </Dialog>
      )}
      {retry.isError && (
        <Dialog title="The run was not retried" closeLabel="Close" onClose={close}>
          <ErrorNote error={retry.error} />
        </Dialog>
      )}
    </>
  );
}
