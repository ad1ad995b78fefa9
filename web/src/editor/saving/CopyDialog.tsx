import { useState } from "react";

import { useAction } from "../../api/queries";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { ErrorNote } from "../../ui/states";
import { read } from "../yaml/reading";
import { rewrite } from "../yaml/rewrite";
import { valueAt, withValue } from "../yaml/values";
import type { Version } from "./drafts";
import { idFault, idKeyOf, store } from "./stored";
import { useTakenIds } from "./useTakenIds";

interface Props {
  text: string;
  base: Version;
  original: string;
  suggested: string;
  why?: string;
  onSaved: (id: string) => void;
  onClose: () => void;
}

function withId(text: string, id: string): string {
  const template = read(text).value;
  const path = [idKeyOf(template)];
  return valueAt(template, path) === undefined ? text : rewrite(text, (keys) => withValue(keys, path, id));
}

export function CopyDialog({ text, base, original, suggested, why, onSaved, onClose }: Props) {
  const [typed, setTyped] = useState(suggested);
  const id = typed.trim();
  const copy = useAction(
    () => store(id, withId(text, id), { ...base, version: 0 }),
    () => onSaved(id),
  );
  const fault = idFault(id, [original, ...useTakenIds()]);
  return (
    <Dialog
      title="Save as a copy"
      onClose={onClose}
      onSubmit={() => fault ?? copy.mutate()}
      actions={
        <Button type="submit" variant="primary" isBusy={copy.isPending}>
          Save the copy
        </Button>
      }
    >
      {why && <p className="wrapped">{why}</p>}
      <Field
        label="Id of the copy"
        error={copy.isSuccess ? null : fault}
        hint="Your unsaved changes go to the copy alone. Its triggers start switched on, schedules included."
      >
        <input
          className="mono"
          required
          autoComplete="off"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </Field>
      <ErrorNote error={copy.error} />
    </Dialog>
  );
}
