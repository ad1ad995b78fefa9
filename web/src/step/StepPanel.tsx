import { X } from "lucide-react";
import type { ReactNode } from "react";

import type { Schemas } from "../api/client";
import { StatusBadge } from "../ui/Badge";
import { Button } from "../ui/Button";

interface Props {
  runId: string;
  /** From that run, such as `review[2]/lint`. */
  path: string;
  /** What the run's stream says of the path's first step. */
  live: Schemas["LiveStep"] | undefined;
  onSelect: (path: string | null) => void;
  actions?: ReactNode;
}

export function StepPanel({ path, live, onSelect, actions }: Props) {
  return (
    <section aria-label={`Step ${path}`} className="row">
      <h2>{path}</h2>
      {live && <StatusBadge status={live.status} />}
      {actions}
      <Button variant="quiet" icon={X} aria-label="Close the step" onClick={() => onSelect(null)} />
    </section>
  );
}
