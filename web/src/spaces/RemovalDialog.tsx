import { useState, type ReactNode } from "react";

import { ApiError } from "../api/client";
import { useAction } from "../api/queries";
import { Button } from "../ui/Button";
import { Callout } from "../ui/Callout";
import { Dialog } from "../ui/Dialog";
import { ErrorNote } from "../ui/states";
import styles from "./Spaces.module.css";

interface Props {
  title: string;
  verb: string;
  remove: (force: boolean) => Promise<unknown>;
  /** What force would cost, beside a box to tick. Without this, a refusal is final. */
  loss?: string;
  onClose: () => void;
  children: ReactNode;
}

/** Force is offered only after a refusal, and only by ticking a box, so a second click cannot lose work. */
export function RemovalDialog({ title, verb, remove, loss, onClose, children }: Props) {
  const [refusal, setRefusal] = useState<string>();
  const [isForced, setIsForced] = useState(false);
  const removal = useAction(async () => {
    try {
      await remove(isForced);
      onClose();
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409) || isForced) throw error;
      setRefusal(error.message);
    }
  });
  const submit = (
    <Button type="submit" variant="danger" isBusy={removal.isPending}>
      {isForced ? `${verb} anyway` : verb}
    </Button>
  );
  return (
    <Dialog title={title} actions={submit} onSubmit={() => removal.mutate()} onClose={onClose}>
      {children}
      {refusal && (
        <Callout tone="warn" role="alert" title="Refused. Nothing was changed">
          <p className="wrapped">{refusal}</p>
        </Callout>
      )}
      {refusal && loss && (
        <label className={styles.force}>
          <input type="checkbox" checked={isForced} onChange={({ target }) => setIsForced(target.checked)} /> {loss}
        </label>
      )}
      <ErrorNote error={removal.error} />
    </Dialog>
  );
}
