import type { Schemas } from "../api/client";

export type Path = (string | number)[];

/** Sets the value at a path, making the maps on the way. `undefined` removes it, from a list too. */
export type Change = (path: Path, value: unknown) => void;

export interface FormProblem extends Pick<Schemas["Problem"], "message" | "severity"> {
  /** From the step or the template on. With it, the problem stands at its field, and otherwise at the top. */
  path?: Path;
}
