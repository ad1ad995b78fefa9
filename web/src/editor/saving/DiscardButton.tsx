import { useState } from "react";
import { useNavigate } from "react-router";

import { links } from "../../shell/links";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { toast } from "../../ui/toast";
import type { Source } from "../text/Source";
import { undressed } from "../yaml/dress";
import type { Saving } from "./useSaving";

/** It asks first only for a new template, where undo cannot help. */
export function DiscardButton({ source, saving }: { source: Source; saving: Saving }) {
  const navigate = useNavigate();
  const [isAsking, setIsAsking] = useState(false);
  const revert = () => {
    source.edit(undressed(saving.base.source));
    toast("Discarded. Undo brings your changes back.");
  };
  const abandon = () => {
    saving.dropDraft();
    void navigate(links.templates());
  };
  return (
    <>
      <Button variant="quiet" onClick={saving.isNew ? () => setIsAsking(true) : revert}>
        Discard
      </Button>
      {isAsking && (
        <Dialog
          title="Discard this template?"
          onClose={() => setIsAsking(false)}
          onSubmit={abandon}
          actions={
            <Button type="submit" variant="danger">
              Discard it
            </Button>
          }
        >
          <p>It has never been saved, so nothing of it will be left.</p>
        </Dialog>
      )}
    </>
  );
}
