import type { Schemas } from "../api/client";
import { StatusIcon } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Duration } from "../ui/time";

interface Props {
  run: Pick<Schemas["RunProgress"], "startedAt" | "finishedAt">;
  steps: readonly Schemas["LiveStep"][];
  selected: string | null;
  onSelect: (path: string) => void;
}

export function Waterfall({ steps, selected, onSelect }: Props) {
  return (
    <div className="stack">
      {steps.map((step) => (
        <Button key={step.id} aria-pressed={step.id === selected} onClick={() => onSelect(step.id)}>
          {step.id} <StatusIcon status={step.status} /> <Duration of={step} />
        </Button>
      ))}
    </div>
  );
}
