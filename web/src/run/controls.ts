/** What the parts of the run screen can ask it to do. */
export interface Controls {
  /** For a child run, the address of a step of it in its root, where it is retried, forked or given a budget. */
  inRoot: ((step: string | null) => string) | null;
  select: (step: string | null) => void;
  showLog: (step: string) => void;
  fork: (step: string | null) => void;
  cancel: () => void;
  reopen: () => void;
}
