import { useNavigate } from "react-router";

import { links } from "../../shell/links";
import { toast } from "../../ui/toast";
import { CopyDialog } from "./CopyDialog";
import { MergeDialog } from "./MergeDialog";
import type { Saving } from "./useSaving";

export function Questions({ id, text, saving }: { id: string; text: string; saving: Saving }) {
  const navigate = useNavigate();
  const { question, base } = saving;
  const onClose = () => saving.ask(null);
  if (question?.kind === "merge") {
    const onMerge = (merged: string, isToSave: boolean) => {
      saving.rebase(question.theirs, merged);
      if (isToSave) void saving.save(question.theirs);
    };
    return <MergeDialog mine={text} base={base} theirs={question.theirs} onMerge={onMerge} onClose={onClose} />;
  }
  const onSaved = (copy: string) => {
    saving.dropDraft();
    toast(`Saved as ${copy}.`);
    void navigate(links.editor(copy));
  };
  return (
    question && (
      <CopyDialog {...{ text, base, onSaved, onClose }} original={id} suggested={question.id} why={question.why} />
    )
  );
}
