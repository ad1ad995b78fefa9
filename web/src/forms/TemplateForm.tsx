import type { Change, FormProblem } from "./contract";

interface Props {
  template: unknown;
  onChange: Change;
  problems?: readonly FormProblem[];
}

export function TemplateForm({ template }: Props) {
  return <pre>{JSON.stringify(template, null, 2)}</pre>;
}
