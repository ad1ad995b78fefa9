import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";

import { POLL_MS, queries } from "../../api/queries";
import { toast } from "../../ui/toast";
import type { Source } from "../text/Source";
import { undressed } from "../yaml/dress";
import { read } from "../yaml/reading";
import { valueAt } from "../yaml/values";
import { draftKey, dropDraft, keepDraft, type Version } from "./drafts";
import { idKeyOf, isConflict, store, storedQuery, type Stored } from "./stored";

/** What stands in the way of a save, and is put to the person. */
export type Question = { kind: "merge"; theirs: Version } | { kind: "copy"; id: string; why?: string };

export type Saving = ReturnType<typeof useSaving>;

export function useSaving(workspace: string, id: string, source: Source, text: string, began: Version) {
  const [base, setBase] = useState(began);
  const [question, ask] = useState<Question | null>(null);
  const isNew = base.version === 0;
  const isChanged = isNew || text !== undressed(base.source);
  const latest = useQuery({ ...storedQuery(id), enabled: !isNew, refetchInterval: POLL_MS }).data;
  const draft = useDraft(draftKey(workspace, id, isNew), base, isChanged ? text : null);

  const adopt = async (saved: Stored) => {
    // An answer that is on its way is older than this.
    await queries.cancelQueries({ queryKey: storedQuery(id).queryKey });
    queries.setQueryData(storedQuery(id).queryKey, saved);
    draft.drop();
    setBase(saved);
    toast(`Saved as version ${saved.version}.`);
    void queries.invalidateQueries();
    return true;
  };

  const saving = useMutation({
    /** Gives whether it was stored. The text is never set from the answer, so what is typed meanwhile stays. */
    mutationFn: async ({ sent, over }: { sent: string; over: Version }): Promise<boolean> => {
      const template = read(sent).value;
      const named = valueAt(template, [idKeyOf(template)]);
      if (typeof named === "string" && named !== id) {
        ask({ kind: "copy", id: named, why: `The text now has the id "${named}". A stored template keeps its id.` });
        return false;
      }
      // A draft can outlive its database, whose successor counts the same versions again.
      if (latest?.version === over.version && latest.source !== over.source) {
        ask({ kind: "merge", theirs: latest });
        return false;
      }
      try {
        return await adopt(await store(id, sent, over));
      } catch (error) {
        if (!isConflict(error)) throw error;
      }
      await queries.cancelQueries({ queryKey: storedQuery(id).queryKey });
      const theirs = await queries.query({ ...storedQuery(id), networkMode: "always", retry: false });
      // It is this very edit, if the answer to an earlier save was lost.
      if (undressed(theirs.source) === sent) return adopt(theirs);
      const why = `Someone has stored a template "${id}" in the meantime. It is left as it is.`;
      ask(over.version === 0 ? { kind: "copy", id: `${id}-2`, why } : { kind: "merge", theirs });
      return false;
    },
  });

  const isInFlight = useRef(false);
  const save = async (over = base): Promise<boolean> => {
    const sent = source.snapshot().text;
    if (isInFlight.current) return false;
    if (over.version > 0 && sent === undressed(over.source)) return true;
    isInFlight.current = true;
    const isSaved = await saving.mutateAsync({ sent, over }).catch(() => false);
    isInFlight.current = false;
    return isSaved;
  };

  const isBehind = latest && !isNew && (latest.version !== base.version || latest.source !== base.source);
  return {
    base,
    isNew,
    isChanged,
    isBuiltIn: latest?.isBuiltIn ?? false,
    newer: isBehind && !saving.isPending ? latest : undefined,
    isSaving: saving.isPending,
    /** Until the text changes. */
    error: saving.variables?.sent === text ? saving.error : null,
    isDraftKept: draft.isKept,
    dropDraft: draft.drop,
    question,
    ask,
    save,
    /** `merged` holds their changes, so the edit now counts as begun from their version. */
    rebase(theirs: Version, merged: string) {
      source.takeIn(merged);
      setBase(theirs);
      ask(null);
    },
  };
}

/** Keeps `text` while there is one. If the browser cannot, it asks before the page is left. */
function useDraft(key: string, base: Version, text: string | null) {
  const [isKept, setIsKept] = useState(true);
  useEffect(() => {
    if (text === null) dropDraft(key);
    const isKept = text === null || keepDraft(key, { base, text });
    queueMicrotask(() => setIsKept(isKept));
    if (isKept) return;
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [key, base, text]);
  return { isKept, drop: () => dropDraft(key) };
}
