import type { ReactNode } from "react";

import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { ErrorNote } from "./states";

interface Props {
  title: string;
  /** On the button that does it. */
  verb: string;
  /** From `useAction`. */
  action: { mutate: () => void; isPending: boolean; error: Error | null };
  onClose: () => void;
  isDanger?: boolean;
  isWide?: boolean;
  closeLabel?: string;
  children: ReactNode;
}

/** A dialog that does one thing. If that is refused, it stays open with all that was typed, and says why. */
export function ActionDialog({ verb, action, isDanger, children, ...rest }: Props) {
  const submit = (
    <Button type="submit" variant={isDanger ? "danger" : "primary"} isBusy={action.isPending}>
      {verb}
    </Button>
  );
  return (
    <Dialog {...rest} actions={submit} onSubmit={() => action.mutate()}>
      {children}
      {action.error && (
        <div ref={bringIntoView}>
          <ErrorNote error={action.error} />
        </div>
      )}
    </Dialog>
  );
}

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}
