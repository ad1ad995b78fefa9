import type { FormProblem, Path } from "./contract";
import { keysOf, member, type Slot } from "./edits";
import type { Schema } from "./schema";

/** One key of a form. */
export interface FormField {
  name: string;
  /** From the step or the template on, or for a nested key from its map on. */
  path: Path;
  schema: Schema;
  slot: Slot;
  isRequired?: boolean;
  problems?: readonly FormProblem[];
}

export function fieldsOf(schema: Schema, map: Slot, above: Path = []): FormField[] {
  return Object.entries(schema.properties ?? {}).map(([name, each]) => ({
    name,
    path: [...above, name],
    schema: each,
    slot: member(map, name),
    isRequired: schema.required?.includes(name),
  }));
}

/** The keys that a map has and nothing declares. */
export function strayFields(map: Slot, known: string[]): FormField[] {
  return keysOf(map.value)
    .filter((name) => !known.includes(name))
    .map((name) => ({
      name,
      path: [name],
      schema: { title: name || '""', description: "Not a known key. Clear it to remove it." },
      slot: member(map, name),
    }));
}

/** Gives each field the problems within it, and returns those that no field has. */
export function shareOut(problems: readonly FormProblem[], fields: FormField[]): FormProblem[] {
  for (const field of fields) {
    field.problems = problems.filter(({ path }) => field.path.every((key, index) => path?.[index] === key));
  }
  return problems.filter((problem) => !fields.some((field) => field.problems?.includes(problem)));
}

/** Takes the fields with these names out of the list, in the order of the names. */
export function take(fields: FormField[], names: readonly string[]): FormField[] {
  return names.flatMap((name) => {
    const index = fields.findIndex((field) => field.name === name);
    return index < 0 ? [] : fields.splice(index, 1);
  });
}
