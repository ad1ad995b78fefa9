import { classes } from "../ui/classes";
import type { ControlProps } from "./Control";
import { isUnset } from "./edits";
import styles from "./fields.module.css";
import { asText } from "./readings";
import { optionsOf } from "./schema";
import { namingProps } from "./TextControl";

function wordFor(option: unknown): string {
  return typeof option === "boolean" ? (option ? "Yes" : "No") : asText(option);
}

/** For booleans too, since no value is not the same as false. A value that is not on offer is shown as well. */
export function ChoiceControl({ schema, slot: { value, edit }, naming, placeholder }: ControlProps) {
  const offered: unknown[] = (optionsOf(schema) ?? []).filter((option) => !isUnset(option));
  const options = isUnset(value) || value === "" || offered.includes(value) ? offered : [...offered, value];
  const chosen = options.indexOf(value);
  const unset = isUnset(schema.default) ? (naming.isRequired ? "Choose…" : "Not set") : undefined;
  return (
    <select
      {...namingProps(naming)}
      className={classes(styles.select, chosen < 0 && styles.unset)}
      value={chosen}
      onChange={(event) => edit([], options[Number(event.target.value)])}
    >
      <option value={-1}>{placeholder ?? unset ?? `Default: ${wordFor(schema.default)}`}</option>
      {options.map((option, index) => (
        <option key={index} value={index}>
          {wordFor(option)}
        </option>
      ))}
    </select>
  );
}
