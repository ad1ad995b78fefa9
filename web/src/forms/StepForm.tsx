import type { Change, FormProblem } from "./contract";

interface Props {
  step: unknown;
  /** The ids of the steps in the same list. */
  stepIds: readonly string[];
  onChange: Change;
  problems?: readonly FormProblem[];
}

/** Give it a `key` that changes when another step is chosen, and not when this one is renamed. */
export function StepForm({ step }: Props) {
  return <pre>{JSON.stringify(step, null, 2)}</pre>;
}
