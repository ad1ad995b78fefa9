import { Check, Pencil } from "lucide-react";
import { useCallback, useEffect, useMemo, useRef, useState, useSyncExternalStore } from "react";
import { flushSync } from "react-dom";
import { useNavigate, useSearchParams } from "react-router";

import type { PaletteEntry } from "../forms/Palette";
import { links } from "../shell/links";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Screen } from "../ui/Screen";
import styles from "./Editor.module.css";
import { editsOf } from "./edits";
import { GraphPane } from "./GraphPane";
import { Inspector, type Tab } from "./Inspector";
import { RemovalQuestion, type Removal } from "./RemovalQuestion";
import { RunButton } from "./RunButton";
import { DiscardButton } from "./saving/DiscardButton";
import type { Draft } from "./saving/drafts";
import { Notices } from "./saving/Notices";
import { Questions } from "./saving/Questions";
import { useSaving } from "./saving/useSaving";
import { isExport, routedBy } from "./steps";
import { Source } from "./text/Source";
import { TextPane } from "./TextPane";
import { useChecks } from "./useChecks";
import { useShortcuts } from "./useShortcuts";

export function Editor({ workspace, id, began }: { workspace: string; id: string; began: Draft }) {
  const [query] = useSearchParams();
  const [source] = useState(() => new Source(began.text, query.get("step")));
  const [tab, setTab] = useState<Tab>(query.has("step") ? "step" : "add");
  const snapshot = useSyncExternalStore(source.subscribe, source.snapshot);
  const { text, reading, steps, selected } = snapshot;
  const edits = useMemo(() => editsOf(source), [source]);
  const checks = useChecks(id, text);
  const saving = useSaving(workspace, id, source, text, began.base);
  const save = () => void saving.save();
  useShortcuts({ save, undo: source.undo, redo: source.redo });
  const step = steps.find((each) => each.name === selected);
  useAddress({ [saving.isNew ? "new" : "template"]: id, ...(step && { step: step.name }) });

  const onSelect = useCallback(
    (name: string | null) => {
      source.select(name);
      if (name !== null) setTab("step");
    },
    [source],
  );
  // Adding and removing take away the control that had the focus.
  const forms = useRef<HTMLElement>(null);
  const onAdd = useCallback(
    (entry: PaletteEntry, after: string | null) => {
      if (!edits.add(entry, after)) return;
      flushSync(() => setTab("step"));
      const id = forms.current?.querySelector("input");
      id?.focus();
      id?.select();
    },
    [edits],
  );
  const focusTab = () => forms.current?.querySelector<HTMLElement>("[role=tab][aria-selected=true]")?.focus();
  const [removal, setRemoval] = useState<Removal | null>(null);
  const removeOrAsk = useCallback(
    (name: string): boolean => {
      const { reading, steps } = source.snapshot();
      const doomed = steps.find((each) => each.name === name);
      const routed = doomed ? routedBy(reading.value, doomed).map((each) => each.id) : [];
      if (routed.length === 0) return edits.remove(name);
      setRemoval({ name, routed });
      return false;
    },
    [source, edits],
  );
  const onRemove = useCallback(
    (name: string) => {
      if (removeOrAsk(name)) focusTab();
    },
    [removeOrAsk],
  );
  const removeAnyway = (name: string) => {
    flushSync(() => setRemoval(null));
    if (edits.remove(name)) focusTab();
  };
  const problems = checks.found?.problems;
  const trail = [{ label: "Templates", to: links.templates() }];
  return (
    <Screen
      layout="fills"
      title={saving.isNew ? id : "Edit"}
      trail={saving.isNew ? trail : [...trail, { label: id, to: links.template(id) }]}
      badges={
        saving.isChanged ? (
          <Badge tone="warn" icon={Pencil}>
            {saving.isNew ? "Not saved yet" : "Unsaved changes"}
          </Badge>
        ) : (
          <Badge icon={Check}>Version {saving.base.version}</Badge>
        )
      }
      actions={
        <>
          {saving.isChanged && <DiscardButton source={source} saving={saving} />}
          {!saving.isNew && (
            <Button variant="quiet" onClick={() => saving.ask({ kind: "copy", id: `${id}-copy` })}>
              Save as a copy
            </Button>
          )}
          <RunButton
            id={id}
            template={reading.value}
            edits={edits}
            isChanged={saving.isChanged}
            save={() => saving.save()}
          />
          <Button variant="primary" aria-keyshortcuts="Control+S Meta+S" isBusy={saving.isSaving} onClick={save}>
            Save
          </Button>
        </>
      }
    >
      <Notices id={id} saving={saving} />
      <div className={styles.panes}>
        <Inspector
          {...{ tab, step, problems, edits, onAdd, onRemove }}
          ref={forms}
          outline={checks.outline}
          onTab={setTab}
          template={reading.value}
        />
        <GraphPane
          {...{ problems, selected, onSelect, onAdd }}
          outline={checks.outline}
          isUnparsed={checks.isUnparsed}
          onRemove={removeOrAsk}
          edits={isExport(reading.value) ? undefined : edits}
        />
        <TextPane source={source} snapshot={snapshot} checks={checks} isBlank={text === "" && !saving.error} />
      </div>
      {removal && (
        <RemovalQuestion {...removal} onRemove={() => removeAnyway(removal.name)} onClose={() => setRemoval(null)} />
      )}
      <Questions id={id} text={text} saving={saving} />
    </Screen>
  );
}

function useAddress(query: Record<string, string>): void {
  const navigate = useNavigate();
  const search = `?${new URLSearchParams(query)}`;
  useEffect(() => {
    if (location.search !== search) void navigate({ search }, { replace: true, preventScrollReset: true });
  }, [navigate, search]);
}
