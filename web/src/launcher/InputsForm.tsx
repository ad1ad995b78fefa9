import { useQuery } from "@tanstack/react-query";
import { useId, type ChangeEvent } from "react";

import { api, everyPage } from "../api/client";
import { Field } from "../ui/Field";
import { hasDefault, startingText, type Edits, type Input, type Values } from "./inputs";

interface Props {
  inputs: readonly Input[];
  /** An earlier run's values, to start from. */
  given: Values;
  edits: Edits;
  errors: ReadonlyMap<string, string>;
  onChange: (edits: Edits) => void;
}

/** The fields alone, for a form or a dialog. `readAll` gives their values. */
export function InputsForm({ inputs, given, edits, errors, onChange }: Props) {
  const reposId = useId();
  return (
    <>
      {inputs.map((input) => {
        const starting = startingText(input, given);
        const bound = {
          value: edits.get(input.key) ?? starting,
          "aria-required": input.required,
          onChange: (event: ChangeEvent<{ value: string } & Element>) =>
            onChange(new Map(edits).set(input.key, event.target.value)),
        };
        const notes = [input.required && !hasDefault(input) && "required", input.type === "json" && "JSON"];
        return (
          <Field
            key={input.key}
            label={input.label ?? input.key}
            note={notes.filter(Boolean).join(", ")}
            hint={input.helpText}
            error={errors.get(input.key)}
          >
            {control(input, starting, bound, reposId)}
          </Field>
        );
      })}
      {inputs.some((input) => input.type === "repo") && <Repos id={reposId} />}
    </>
  );
}

function control(input: Input, starting: string, bound: { value: string }, reposId: string) {
  const typed = { ...bound, placeholder: input.placeholder ?? undefined, autoComplete: "off" };
  const unset = !hasDefault(input) && (
    <option value="">{input.placeholder ?? (input.required ? "Choose…" : "Not set")}</option>
  );
  switch (input.type) {
    case "boolean":
      return (
        <select {...bound}>
          {!input.required && unset}
          <option value="true">Yes</option>
          <option value="false">No</option>
        </select>
      );
    case "select":
      return (
        <select {...bound}>
          {unset}
          {[...new Set([...(input.options ?? []), starting])].filter(Boolean).map((option) => (
            <option key={option} value={option}>
              {option}
            </option>
          ))}
        </select>
      );
    case "number":
      return <input {...typed} inputMode="decimal" />;
    case "repo":
      return <input {...typed} list={reposId} spellCheck={false} />;
    case "json":
      return <textarea {...typed} className="mono" spellCheck={false} />;
    default:
      // A field of one line would drop the line breaks of an earlier value.
      return input.type === "multiline" || /[\r\n]/.test(starting) ? <textarea {...typed} /> : <input {...typed} />;
  }
}

/** Suggestions only: a path or `owner/name` will do too, so the field works without them. */
function Repos({ id }: { id: string }) {
  const { data = [] } = useQuery({
    queryKey: ["launcher", "repos"],
    queryFn: ({ signal }) => everyPage((cursor) => api.GET("/api/v1/repos", { params: { query: { cursor } }, signal })),
  });
  return (
    <datalist id={id}>
      <option value=".">This workspace</option>
      {data.map((repo) => (
        <option key={repo.id} value={repo.name}>
          {repo.fullName ?? repo.path}
        </option>
      ))}
    </datalist>
  );
}
