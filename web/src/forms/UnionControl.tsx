import { useState } from "react";

import { Control, type ControlProps } from "./Control";
import { isUnset, spelledOut } from "./edits";
import styles from "./fields.module.css";
import { ObjectControl } from "./ObjectControl";
import { formOf, hasForm, inWords, longFormOf, shapeOf, startOf, type Schema } from "./schema";

const names = { text: "Text", number: "Number", choice: "A choice", list: "List", map: "Map", object: "Map" };

function nameOf(form: Schema): string {
  if (form.title !== undefined) return inWords(form.title);
  const shape = shapeOf(form);
  return form.type === "boolean" ? "Yes or no" : shape === "union" || shape === "yaml" ? "Other" : names[shape];
}

/** A choice of form, and the control of the chosen one. */
export function UnionControl({ schema, slot, naming: { label, isRequired } }: ControlProps) {
  const forms = schema.anyOf ?? [];
  const long = longFormOf(schema, slot.value);
  const [picked, setPicked] = useState(formOf(schema, slot.value) ?? 0);
  const [pickedForm = {}, value] = [forms[picked], long ?? slot.value];
  const index = isUnset(value) || hasForm(pickedForm, value) ? picked : (formOf(schema, value) ?? picked);
  if (index !== picked) setPicked(index);
  const form = forms[index] ?? {};
  const inner = {
    schema: form,
    slot: long === undefined ? slot : spelledOut(slot, long),
    naming: { label, isRequired },
  };

  const pick = (next: number) => {
    const start = startOf(forms[next] ?? {});
    setPicked(next);
    slot.edit([], start === "" ? undefined : start);
  };
  return (
    <div className={styles.rows}>
      <select
        aria-label={`Form of ${label}`}
        className={styles.select}
        value={index}
        onChange={(event) => pick(Number(event.target.value))}
      >
        {forms.map((each, place) => (
          <option key={place} value={place}>
            {nameOf(each)}
          </option>
        ))}
      </select>
      {shapeOf(form) === "object" ? (
        <ObjectControl key={index} {...inner} isOneOfSeveral />
      ) : (
        !("const" in form) && <Control key={index} {...inner} />
      )}
    </div>
  );
}
