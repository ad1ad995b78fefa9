import { useState } from "react";

import type { Schemas } from "../api/client";
import { counted } from "../ui/format";
import { Loaded } from "../ui/states";
import { AfterControl } from "./AfterControl";
import type { Change, FormProblem } from "./contract";
import { usePalette } from "./declarations";
import { isList, isMap, isScalar, itemsOf, memberOf, root } from "./edits";
import { shareOut } from "./fields";
import styles from "./fields.module.css";
import { Described, Fold, KeyField, KeyFields, Problems } from "./KeyField";
import { MapControl } from "./MapControl";
import { NoMap } from "./NoMap";
import { asText, name, needed } from "./readings";
import { layOut } from "./stepLayout";
import { TextControl } from "./TextControl";

interface Props {
  step: unknown;
  /** The ids of the steps in the same list. */
  stepIds: readonly string[];
  /** The edges to suggest. */
  edges: readonly string[];
  onChange: Change;
  problems?: readonly FormProblem[];
}

/** Give it a `key` that changes when another step is chosen, and not when this one is renamed. */
export function StepForm(props: Props) {
  const query = usePalette();
  if (!isMap(props.step)) return <NoMap what="step" problems={props.problems} />;
  return <Loaded query={query}>{(palette) => <Fields palette={palette} {...props} />}</Loaded>;
}

function idNotation(others: readonly string[]) {
  return needed(name, "A step needs an id.", (typed) => {
    if (others.includes(typed.trim())) return "Another step has this id.";
    return /^[\p{L}\p{M}\p{N}_$-]+$/u.test(typed.trim()) ? undefined : "Use only letters, digits, _ and -.";
  });
}

function Fields({ palette, step, stepIds, edges, onChange, problems = [] }: Props & { palette: Schemas["Palette"] }) {
  // Settled when the form opens, so that no field moves from under the cursor.
  const [leading] = useState(() => LOOPS.filter((key) => memberOf(step, key) !== undefined));
  const { bodyKey, body, id, after, main, rare, sections, advanced, stray, freeExtras } = layOut(
    palette,
    root(step, onChange),
    leading,
  );
  const fields = [id ?? [], after ?? [], main, rare, ...sections.map((each) => each.fields), advanced, stray];
  const unplaced = shareOut(problems, fields.flat());
  const others = stepIds.filter((each) => each !== asText(id?.slot.value));
  const byKind = palette.entries.find((entry) => entry.keys.kind === memberOf(step, "kind") && "kind" in entry.keys);
  const about = body ?? (bodyKey === null ? byKind : undefined);
  // Such as "Loop": entries that put a body to a use.
  const roles = palette.entries.filter(
    (entry) =>
      entry !== about &&
      entry.bodyKey === null &&
      (!("kind" in entry.keys) || entry === byKind) &&
      Object.keys(entry.keys).every((key) => memberOf(step, key) !== undefined),
  );
  const isKindNamed = byKind?.keys.kind !== "router" || roles.includes(byKind);
  const inner = memberOf(step, "steps");
  return (
    <div className={styles.form}>
      <div className={styles.fields}>
        <div className={styles.about}>
          <p className={styles.body}>
            <strong>{about?.title ?? (bodyKey === null ? "No body" : "Unknown body")}</strong>
            {bodyKey !== null && <code>{bodyKey}</code>}
          </p>
          {about?.summary && (
            <p>
              <Described text={about.summary} />
            </p>
          )}
          {roles.map(({ title, summary }) => (
            <p key={title}>
              <strong>{title}.</strong> <Described text={summary} />
            </p>
          ))}
          {isList(inner) && (
            <p>
              It has {counted(inner.length, "step")}.{" "}
              {inner.length > 0 ? "Choose one in the graph or the YAML." : "Give it one under Add."}
            </p>
          )}
          <Problems problems={unplaced} />
        </div>
        {id && (
          <KeyField field={{ ...id, schema: { type: "string" }, isRequired: false }}>
            {(naming) => <TextControl slot={id.slot} naming={naming} notation={idNotation(others)} isHeld isMono />}
          </KeyField>
        )}
        <KeyFields fields={main} />
        {freeExtras && freeExtras.isWanted && (
          <KeyField field={{ name: "extras", path: ["extras"], schema: { type: "object" }, slot: freeExtras.slot }}>
            {(naming) => <MapControl schema={{}} slot={freeExtras.slot} naming={naming} hidden={freeExtras.hidden} />}
          </KeyField>
        )}
        <Fold key={bodyKey} title="More options" isInline fields={rare} />
        {after && (
          <KeyField field={{ ...after, schema: { ...after.schema, title: "Runs after", description: AFTER } }}>
            {itemsOf(after.slot.value).every(isScalar)
              ? () => <AfterControl slot={after.slot} others={others} offered={edges} />
              : undefined}
          </KeyField>
        )}
      </div>
      <Fold title="Unknown keys" fields={stray} />
      {sections.map((section) => (
        <Fold key={section.title} {...section} />
      ))}
      <Fold title="Advanced" fields={advanced} quiet={about && isKindNamed ? ["kind", "bodyKey"] : []} />
    </div>
  );
}

const LOOPS = ["forEach", "repeat"];
const AFTER = "`id` or `id.route`. With none, it runs at the start.";
