import type { ControlProps } from "./Control";
import { isUnset, keeping, member } from "./edits";
import { fieldsOf, strayFields } from "./fields";
import styles from "./fields.module.css";
import { Fold, KeyFields } from "./KeyField";
import { blankOf } from "./schema";

/** With `isOneOfSeveral`, its required keys tell which form of a union it is, so they stay when they are cleared. */
export function ObjectControl({ schema, slot, naming, isOneOfSeveral }: ControlProps & { isOneOfSeveral?: boolean }) {
  const isWanted = naming.isRequired === true || !isUnset(slot.value);
  const declared = fieldsOf(schema, slot)
    .filter((field) => !(isOneOfSeveral && "const" in field.schema))
    .map((field) => ({
      ...field,
      isRequired: field.isRequired && isWanted && !(isOneOfSeveral && field.schema.properties),
      slot: isOneOfSeveral && field.isRequired ? keeping(member(slot, field.name), blankOf(field.schema)) : field.slot,
    }));
  const stray = strayFields(slot, Object.keys(schema.properties ?? {}));
  return (
    <div className={styles.fields}>
      <KeyFields fields={declared.filter((field) => !field.schema["x-rare"])} />
      <Fold title="More" isInline fields={[...declared.filter((field) => field.schema["x-rare"]), ...stray]} />
    </div>
  );
}
