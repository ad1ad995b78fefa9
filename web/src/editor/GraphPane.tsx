import { Workflow } from "lucide-react";
import { memo, useMemo, type DragEvent } from "react";

import { ENTRY_TYPE, type PaletteEntry } from "../forms/Palette";
import { PipelineGraph, type Editing } from "../graph/PipelineGraph";
import { Callout } from "../ui/Callout";
import { Empty, Loading } from "../ui/states";
import styles from "./Editor.module.css";
import type { Edits } from "./edits";
import type { PlacedProblem } from "./locating";
import type { Checks } from "./useChecks";

interface Props extends Pick<Checks, "outline" | "isUnparsed"> {
  problems: PlacedProblem[] | undefined;
  /** Without them, it only draws. */
  edits: Edits | undefined;
  selected: string | null;
  onSelect: (name: string | null) => void;
  onAdd: (entry: PaletteEntry, after: string | null) => void;
  onRemove: (name: string) => void;
}

export const GraphPane = memo(function GraphPane(props: Props) {
  const { outline, isUnparsed, problems = [], edits, selected, onSelect, onAdd, onRemove } = props;
  // As text, so that the graph is left alone while the same steps have problems.
  const marks = JSON.stringify(marksOf(problems));
  const editing = useMemo<Editing | undefined>(
    () =>
      edits && {
        onConnect: edits.connect,
        onDisconnect: edits.disconnect,
        onRemove,
        onDrop: (entry, after) => onAdd(JSON.parse(entry) as PaletteEntry, after),
        problems: new Map(JSON.parse(marks) as ReturnType<typeof marksOf>),
      },
    [edits, onAdd, onRemove, marks],
  );
  const takeFirst = (event: DragEvent) => {
    if (!event.dataTransfer.types.includes(ENTRY_TYPE)) return;
    event.preventDefault();
    if (event.type === "drop") editing?.onDrop(event.dataTransfer.getData(ENTRY_TYPE), null);
  };
  return (
    <section aria-label="Drawing" className={styles.graph}>
      {outline?.steps.length ? (
        <PipelineGraph outline={outline} selected={selected} onSelect={onSelect} editing={editing} />
      ) : outline ? (
        <div className={styles.blank} onDragOver={takeFirst} onDrop={takeFirst}>
          <Empty icon={Workflow} title="No steps yet">
            <p>Choose one under Add, or drag it here.</p>
          </Empty>
        </div>
      ) : (
        !isUnparsed && <Loading />
      )}
      {isUnparsed && (
        <div className={styles.over}>
          <Callout tone="warn" role="status">
            The text does not parse{outline ? ", so this is its last drawing." : ", so there is nothing to draw."}
          </Callout>
        </div>
      )}
    </section>
  );
});

/** Errors come last, so that they win. */
function marksOf(problems: PlacedProblem[]) {
  return (["warning", "error"] as const).flatMap((severity) =>
    problems.flatMap((each) =>
      each.step !== undefined && each.severity === severity ? [[each.step, severity] as const] : [],
    ),
  );
}
