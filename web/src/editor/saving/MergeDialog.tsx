import { useMemo, useState } from "react";

import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { counted } from "../../ui/format";
import { undressed } from "../yaml/dress";
import type { Version } from "./drafts";
import styles from "./MergeDialog.module.css";
import { hunks, merge, mergedText, type Choice, type Overlap } from "./merging";

interface Props {
  mine: string;
  base: Version;
  theirs: Version;
  onMerge: (merged: string, isToSave: boolean) => void;
  onClose: () => void;
}

export function MergeDialog({ mine, base, theirs, onMerge, onClose }: Props) {
  const merged = useMemo(() => merge(mine, undressed(base.source), undressed(theirs.source)), [mine, base, theirs]);
  const taken = useMemo(
    () =>
      hunks(
        mine,
        mergedText(merged, () => "mine"),
      ),
    [mine, merged],
  );
  const [choices, setChoices] = useState(new Map<Overlap, Choice>());
  const { overlaps } = merged;
  const isOpen = overlaps.some((each) => !choices.has(each));
  const finish = (isToSave: boolean) =>
    onMerge(
      mergedText(merged, (each) => choices.get(each) ?? "both"),
      isToSave,
    );
  return (
    <Dialog
      isWide
      title={`Merge with version ${theirs.version}`}
      onClose={onClose}
      onSubmit={() => finish(true)}
      actions={
        <>
          <Button disabled={isOpen} onClick={() => finish(false)}>
            Merge only
          </Button>
          <Button type="submit" variant="primary" disabled={isOpen}>
            Merge and save
          </Button>
        </>
      }
    >
      <p>
        Someone saved this template while you were editing it.{" "}
        {overlaps.length === 0
          ? "Your changes and theirs do not overlap, so both are kept."
          : `Your changes and theirs overlap in ${counted(overlaps.length, "place")}. Choose what to keep.`}
      </p>
      {overlaps.map((overlap, index) => {
        const option = (choice: Choice, label: string) => (
          <label className="row">
            <input
              type="radio"
              name={`overlap-${index}`}
              checked={choices.get(overlap) === choice}
              onChange={() => setChoices(new Map(choices).set(overlap, choice))}
            />
            {label}
          </label>
        );
        return (
          <fieldset key={index} className={styles.overlap}>
            <legend>At line {overlap.line}</legend>
            {(["mine", "theirs"] as const).map((side) => (
              <div key={side} className={styles.side}>
                {option(side, `Keep ${side}`)}
                {overlap[side].length > 0 ? <pre>{overlap[side].join("\n")}</pre> : <p className="soft">Removed</p>}
              </div>
            ))}
            {option("both", "Keep both, theirs first")}
          </fieldset>
        );
      })}
      {taken.length > 0 && <h3>{overlaps.length > 0 ? "Their other changes, which are kept" : "Their changes"}</h3>}
      {taken.map(({ line, removed, added }) => (
        <div key={line} className={styles.hunk}>
          <p>At line {line}</p>
          <pre>
            {removed.length > 0 && <del data-tone="bad">{removed.map((each) => `− ${each}`).join("\n")}</del>}
            {added.length > 0 && <ins data-tone="good">{added.map((each) => `+ ${each}`).join("\n")}</ins>}
          </pre>
        </div>
      ))}
    </Dialog>
  );
}
