import { Loaded } from "../ui/states";
import type { Change, FormProblem } from "./contract";
import { usePalette } from "./declarations";
import { isMap, isUnset, root } from "./edits";
import { fieldsOf, shareOut, strayFields, take } from "./fields";
import styles from "./fields.module.css";
import { Fold, KeyFields, Problems } from "./KeyField";
import { NoMap } from "./NoMap";
import type { Schema } from "./schema";

interface Props {
  template: unknown;
  onChange: Change;
  problems?: readonly FormProblem[];
}

/** The keys of a template other than its steps. */
export function TemplateForm(props: Props) {
  const query = usePalette();
  if (!isMap(props.template) && !isUnset(props.template)) return <NoMap what="template" problems={props.problems} />;
  return <Loaded query={query}>{(palette) => <Fields schema={palette.templateSchema} {...props} />}</Loaded>;
}

function Fields({ schema, template, onChange, problems = [] }: Props & { schema: Schema }) {
  const slot = root(template ?? {}, onChange);
  const fields = fieldsOf(schema, slot);
  take(fields, ["steps", "finally"]);
  const stray = strayFields(slot, ["$schema", ...Object.keys(schema.properties ?? {})]);
  const unplaced = shareOut(problems, [...fields, ...stray]);
  const main = take(fields, ["name", "description", "inputs", "triggers"]);
  const limits = take(fields, ["budgetUsd", "concurrency"]);
  return (
    <div className={styles.form}>
      <div className={styles.fields}>
        <Problems problems={unplaced} />
        <KeyFields fields={main} />
      </div>
      <Fold title="Unknown keys" fields={stray} />
      <Fold title="Budget and concurrency" fields={limits} />
      <Fold title="Advanced" fields={fields} />
    </div>
  );
}
