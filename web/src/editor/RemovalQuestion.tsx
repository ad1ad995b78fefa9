import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";

export interface Removal {
  name: string;
  /** The ids of the steps that wait for its routes. */
  routed: string[];
}

const list = new Intl.ListFormat("en");

/** The template that is left is valid, so no problem would tell that exclusive branches now all run. */
export function RemovalQuestion(props: Removal & { onRemove: () => void; onClose: () => void }) {
  const { name, routed, onRemove, onClose } = props;
  return (
    <Dialog
      title={`Remove "${name}"?`}
      closeLabel="Keep it"
      onClose={onClose}
      onSubmit={onRemove}
      actions={
        <Button type="submit" variant="danger">
          Remove it
        </Button>
      }
    >
      <p className="wrapped">
        It decides whether <strong>{list.format(routed)}</strong> {routed.length > 1 ? "run" : "runs"}. Without it,{" "}
        {routed.length > 1 ? "they would all" : "that step would"} run every time, with no such condition.
      </p>
    </Dialog>
  );
}
