import { Braces, ChevronRight, CircleAlert, TriangleAlert } from "lucide-react";
import { useId, useState, type ReactNode } from "react";

import { Button } from "../ui/Button";
import { classes } from "../ui/classes";
import type { FormProblem } from "./contract";
import { Control } from "./Control";
import type { FormField } from "./fields";
import styles from "./fields.module.css";
import { inWords, isCompound, shapeOf } from "./schema";
import type { Naming } from "./TextControl";

function labelOf({ name, schema }: FormField): string {
  return schema.title ?? inWords(name);
}

/** A description, in which backticks mark code. */
export function Described({ text }: { text: string }) {
  return text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

export function Problems({ problems = [] }: { problems?: readonly FormProblem[] }) {
  return problems.map(({ severity, message }, index) => {
    const Icon = severity === "error" ? CircleAlert : TriangleAlert;
    return (
      <p key={index} className={styles.note} data-tone={severity === "error" ? "bad" : "warn"}>
        <Icon role="img" aria-label={inWords(severity)} />
        {/* Not the name of a key, such as forEach. */}
        {message.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase())}
      </p>
    );
  });
}

interface Props {
  field: FormField;
  /** In place of the control that its schema asks for. */
  children?: (naming: Naming) => ReactNode;
}

export function KeyField({ field, children }: Props) {
  const { schema, slot, isRequired, problems } = field;
  const id = useId();
  const [isYaml, setIsYaml] = useState(false);
  const [label, shape, meaningOfNull] = [labelOf(field), shapeOf(schema), schema["x-null"]];
  const isGroup = isCompound(shape);
  const naming = {
    label,
    id: isGroup ? undefined : id,
    describedBy: `${id}-about`,
    isRequired,
    isInvalid: problems?.some((each) => each.severity === "error"),
  };
  const group = { role: "group", "aria-labelledby": `${id}-label`, "aria-describedby": naming.describedBy };
  const about = (
    <div id={naming.describedBy} className={styles.about}>
      <Problems problems={problems} />
      {schema.description && (
        <p>
          <Described text={schema.description} />
        </p>
      )}
    </div>
  );
  const hasParts = shape === "object" || shape === "union" || (schema.items && isCompound(shapeOf(schema.items)));
  return (
    <div className={styles.field} {...(isGroup && group)}>
      <div className={styles.head}>
        {isGroup ? <span id={`${id}-label`}>{label}</span> : <label htmlFor={id}>{label}</label>}
        {isRequired && <small>required</small>}
        {isGroup && !children && (
          <Button
            variant="quiet"
            isSmall
            icon={Braces}
            aria-label={`Write ${label} as YAML`}
            aria-pressed={isYaml}
            onClick={() => setIsYaml(!isYaml)}
          />
        )}
      </div>
      {hasParts && about}
      <div className={classes(shape === "object" && !isYaml && styles.nested)}>
        {children?.(naming) ?? (
          <Control key={String(isYaml)} schema={isYaml ? {} : schema} slot={slot} naming={naming} />
        )}
      </div>
      {!hasParts && about}
      {meaningOfNull && (
        <label className={styles.check}>
          <input
            type="checkbox"
            checked={slot.value === null}
            onChange={(event) => slot.edit([], event.target.checked ? null : undefined)}
          />
          {meaningOfNull}
        </label>
      )}
    </div>
  );
}

export function KeyFields({ fields }: { fields: FormField[] }) {
  return fields.map((field) => <KeyField key={JSON.stringify(field.path)} field={field} />);
}

interface FoldProps {
  title: string;
  fields: FormField[];
  isInline?: boolean;
  /** Keys that give no reason to open it, as they are shown elsewhere. */
  quiet?: string[];
}

/** Opens by itself when something in it is set or wrong, and never closes by itself. */
export function Fold({ title, fields, isInline, quiet = [] }: FoldProps) {
  const notable = fields
    .filter((field) => (field.slot.value !== undefined && !quiet.includes(field.name)) || field.problems?.length)
    .map(labelOf);
  const [seen, setSeen] = useState(notable);
  const [isOpen, setIsOpen] = useState(notable.length > 0);
  if (notable.join() !== seen.join()) {
    setSeen(notable);
    if (notable.some((label) => !seen.includes(label))) setIsOpen(true);
  }
  if (fields.length === 0) return null;
  return (
    <div className={isInline ? styles.inline : styles.section}>
      <button type="button" aria-expanded={isOpen} className={styles.opener} onClick={() => setIsOpen(!isOpen)}>
        <ChevronRight aria-hidden />
        {title}
        {!isOpen && notable.length > 0 && <small className="clipped">{notable.join(", ")}</small>}
      </button>
      {isOpen && (
        <div className={styles.fields}>
          <KeyFields fields={fields} />
        </div>
      )}
    </div>
  );
}
